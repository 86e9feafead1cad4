// RUN: maskc-opt %s --split-input-file --verify-diagnostics

m4.func @load_without_secrecy {
^entry(%p: !m4.reg):
  // expected-error @+1 {{expected string or keyword containing one of the following enum values}}
  %x = m4.ldr [%p] : (!m4.reg) -> !m4.reg
  m4.return
}

// -----
m4.func @generic_load_without_secrecy {
^entry(%p: !m4.reg):
  // expected-error @+1 {{requires attribute 'secrecy'}}
  %x = "m4.ldrb"(%p) : (!m4.reg) -> !m4.reg
  m4.return
}

// -----
m4.func @secrecy_as_a_loose_attribute {
^entry(%p: !m4.reg):
  // expected-error @+1 {{it has only declared attributes}}
  %x = m4.ldr public [%p] {secret} : (!m4.reg) -> !m4.reg
  m4.return
}

// -----
m4.func @attribute_of_a_store_on_a_load {
^entry(%p: !m4.reg):
  // expected-error @+1 {{it has only declared attributes}}
  %x = m4.ldr secret [%p] {same_share} : (!m4.reg) -> !m4.reg
  m4.return
}

// -----
m4.func @array_is_no_number {
^entry(%p: !m4.reg):
  // expected-error @+1 {{attribute 'array' failed to satisfy constraint}}
  %x = m4.ldr secret [%p] {array = "a"} : (!m4.reg) -> !m4.reg
  m4.return
}

// -----
m4.func @domain_without_its_prefix {
^entry(%p: !m4.reg):
  // expected-error @+1 {{it has only declared attributes}}
  %x = m4.mov %p {domain = 1} : (!m4.reg) -> !m4.reg
  m4.return
}

// -----
m4.func @domain_without_a_number {
^entry(%p: !m4.reg):
  // expected-error @+1 {{m4.domain cannot be unit}}
  %x = m4.mov %p {m4.domain} : (!m4.reg) -> !m4.reg
  m4.return
}

// -----
m4.func @domain_of_a_label {
^entry(%p: !m4.reg):
  // expected-error @+1 {{m4.domain belongs on an instruction}}
  m4.label 1 {m4.domain = 1}
  m4.return
}

// -----
m4.func @output_of_a_store {
^entry(%p: !m4.reg):
  // expected-error @+1 {{m4.output belongs on an instruction with a result}}
  m4.str %p, [%p] {m4.output = 0} : (!m4.reg, !m4.reg) -> ()
  m4.return
}

// -----
m4.func @clear_that_is_false {
^entry(%p: !m4.reg):
  // expected-error @+1 {{m4.clear cannot be false}}
  m4.nop {m4.clear = false}
  m4.return
}

// -----
m4.func @stack_of_an_instruction {
^entry(%p: !m4.reg):
  // expected-error @+1 {{m4.stack_bytes belongs on the module}}
  m4.nop {m4.stack_bytes = 8}
  m4.return
}
