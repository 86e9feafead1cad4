"""The sticky flag Q, which an overflow sets, and which no leakage model covers."""

from unicorn.arm_const import UC_ARM_REG_XPSR, UC_ARM_REG_XPSR_NZCVQ

Q = 1 << 27


def refuse_overflows(built):
    """Makes each call of the build fail if it sets Q."""
    call, cpu = built.call, built.emulator.machine.cpu

    def require_clear():
        assert not cpu.reg_read(UC_ARM_REG_XPSR) & Q, "Q is set"

    def watched(rows, fill):
        def serve(words):
            require_clear()
            # The emulator's random source then inverts the flags.
            cpu.reg_write(UC_ARM_REG_XPSR_NZCVQ, Q)
            return fill(words)

        result = call(rows, serve)
        require_clear()
        return result

    built.call = watched
    return built
