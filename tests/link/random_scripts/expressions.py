"""Generates expressions with every operator and built-in function of the script language."""

from dataclasses import dataclass, field

BINARY_OPERATORS = ["+", "+", "-", "-", "*", "&", "|", "^", "==", "!=", "<", "<=", ">", ">=", "&&",
                    "||"]


@dataclass
class Scope:
    """The names that an expression may use."""
    symbols: list = field(default_factory=list)
    sections: list = field(default_factory=list)
    regions: list = field(default_factory=list)


def generate_number(rng):
    value = rng.choice([0, 1, 2, 7, 16, 100, 4095, rng.randint(0, 1 << 20)])
    return rng.choice([str(value), hex(value), hex(value), f"0{value:o}", f"0{value:x}h",
                       f"{value:o}o", f"{value:b}b", f"{value}d", f"{value % 9}K", f"{value % 3}M"])


def generate_leaf(rng, scope):
    choices = [generate_number(rng), generate_number(rng), ".", ".", "SIZEOF_HEADERS",
               f"CONSTANT({rng.choice(['MAXPAGESIZE', 'COMMONPAGESIZE'])})",
               f"DEFINED({rng.choice(scope.symbols + ['missing'])})",
               f"{rng.choice(['ALIGN', 'NEXT', 'BLOCK'])}({rng.choice([1, 8, 24, 256])})",
               f"{rng.choice(['SIZEOF', 'ALIGNOF'])}(NEXT_SECTION)",
               f'SEGMENT_START("{rng.choice(["text-segment", "other"])}", {generate_number(rng)})']
    choices += rng.choices(scope.symbols, k=5)
    for function in ("ADDR", "LOADADDR", "SIZEOF", "ALIGNOF") if scope.sections else ():
        choices.append(f"{function}({rng.choice(scope.sections)})")
    for function in ("ORIGIN", "LENGTH") if scope.regions else ():
        choices.append(f"{function}({rng.choice(scope.regions)})")
    return rng.choice(choices)


def generate_expression(rng, scope, depth=2):
    if depth == 0 or rng.random() < 0.3:
        return generate_leaf(rng, scope)
    first, second, third = (generate_expression(rng, scope, depth - 1) for _ in range(3))
    return rng.choice([
        f"{first} {rng.choice(BINARY_OPERATORS)} {second}",
        f"({first} {rng.choice(BINARY_OPERATORS)} {second})",
        f"({first} {rng.choice(BINARY_OPERATORS)} {second})",
        f"(({first}) {rng.choice(['/', '%', '<<', '>>'])} {rng.randint(1, 9)})",
        f"{rng.choice('-~!+')}({first})",
        f"({first} ? {second} : {third})",
        f"{rng.choice(['ABSOLUTE', 'LOG2CEIL'])}({first})",
        f"{rng.choice(['MAX', 'MIN'])}({first}, {second})",
        f"ALIGN({first}, {rng.choice([4, 64, 1000])})",
    ])


def generate_fill(rng):
    return rng.choice(["0xcc", "0x0090", "0x123456789a", "0xabc", "144", "22 * 256 + 23", "0x1K",
                       "0ffh"])
