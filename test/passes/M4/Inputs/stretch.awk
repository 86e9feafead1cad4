# Replaces each line "// N bytes" by that much code.
/^ *\/\/ [0-9]+ bytes$/ {
  for (left = $2; left >= 8; left -= 8)
    print "m4.constant 0x12345678 : !m4.reg<r0>"
  for (; left > 0; left -= 2)
    print "m4.nop"
  next
}
{ print }
