"""CMakeLists.txt does not name this file. The depfile does, so an edit builds the gadget again."""

ROTATIONS = (1, 8, 2)
