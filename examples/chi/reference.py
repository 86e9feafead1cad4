def chi(x: list[int]) -> list[int]:
    return [x[i] ^ (~x[(i + 1) % 5] & x[(i + 2) % 5]) for i in range(5)]
