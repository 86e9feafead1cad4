"""The clocks, ports and USARTs of the STM32F303 and the STM32L4R5, with the addresses and bits of ST's headers."""

from runtime.stm32f4_model import HSEBYP, HSEON, HSERDY, RNG_BASE, Registers, Rng, Usart

RCC_BASE, RCC_CR = 0x4002_1000, 0

F3_RAM_BYTES, F3_CCM, F3_CCM_BYTES = 40 * 1024, 0x1000_0000, 8 * 1024
F3_GPIOA, F3_USART1 = 0x4800_0000, 0x4001_3800
F3_CFGR, F3_AHBENR, F3_APB2ENR = 0x04, 0x14, 0x18

L4_RAM_BYTES = 640 * 1024
L4_GPIOG, L4_LPUART1, L4_PWR = 0x4800_1800, 0x4000_8000, 0x4000_7000
L4_CFGR, L4_AHB2ENR, L4_APB1ENR1, L4_APB1ENR2, L4_CCIPR, L4_CRRCR = 0x08, 0x4C, 0x58, 0x5C, 0x88, 0x98
L4_HSION, L4_HSIRDY, L4_PLLON = 1 << 8, 1 << 10, 1 << 24


class F3Rcc(Registers):
    """There is a clock at the pin, and no crystal."""

    def __init__(self):
        super().__init__({RCC_CR: 0x83, F3_AHBENR: 0x14})

    def read(self, offset):
        if offset == RCC_CR:
            return super().read(offset) | HSERDY * self._has_hse
        return super().read(offset) & ~12 | 4 * self.runs_from_outside if offset == F3_CFGR else super().read(offset)

    def write(self, offset, value):
        if offset == RCC_CR and self.values[RCC_CR] & HSEON:
            value = value & ~HSEBYP | self.values[RCC_CR] & HSEBYP
        super().write(offset, value)

    @property
    def _has_hse(self):
        return self.values[RCC_CR] & (HSEON | HSEBYP) == HSEON | HSEBYP

    @property
    def runs_from_outside(self):
        return self._has_hse and self.values.get(F3_CFGR, 0) & 3 == 1


class L4Rcc(Registers):
    def __init__(self):
        super().__init__({RCC_CR: 0x63})

    def read(self, offset):
        value = super().read(offset)
        ready = {
            RCC_CR: L4_HSIRDY * bool(value & L4_HSION),
            L4_CFGR: 4 * (self.core_hertz == 16_000_000),
            L4_CRRCR: 2 * (value & 1),
        }
        return value | ready.get(offset, 0)

    @property
    def core_hertz(self):
        return 16_000_000 if self.values[RCC_CR] & L4_HSION and self.values.get(L4_CFGR, 0) & 3 == 1 else 4_000_000

    @property
    def rng_has_bus_clock(self):
        return self.read(L4_AHB2ENR) >> 18 & 1

    @property
    def rng_hertz(self):
        running = {0: self.read(L4_CRRCR) & 1, 2: self.values[RCC_CR] & L4_PLLON}  # the HSI48, and the PLL
        return 48_000_000 if running.get(self.read(L4_CCIPR) >> 26 & 3) else 0


class Gated:
    """A peripheral that ignores every access while `is_on()` is false."""

    def __init__(self, device, is_on):
        self.device, self.is_on = device, is_on

    def read(self, offset):
        return self.device.read(offset) if self.is_on() else 0

    def write(self, offset, value):
        if self.is_on():
            self.device.write(offset, value)


class NewerUsart(Registers):
    """The registers of these families, in front of the data and the flags of an STM32F4's `usart`."""

    CR1, CR3, BRR, ISR, RDR, TDR = 0x00, 0x08, 0x0C, 0x1C, 0x24, 0x28

    def __init__(self, usart):
        super().__init__()
        self.usart = usart

    def read(self, offset):
        if offset in (self.ISR, self.RDR):
            assert self.values[self.CR1] == 0b1101, "it is not enabled to send and receive"
            return self.usart.read(Usart.SR if offset == self.ISR else Usart.DR)
        return super().read(offset)

    def write(self, offset, value):
        if offset == self.TDR:
            self.usart.write(Usart.DR, value)
        elif not super().read(self.CR1) & 1:  # Its set-up is locked while it is enabled.
            super().write(offset, value)


def attach_l4(machine, **fault):
    rcc = L4Rcc()
    rng = Rng(rcc, machine, **fault)
    machine.map_device(RCC_BASE, rcc)
    machine.map_device(RNG_BASE, rng)
    return rcc, rng
