"""Random Painless expressions. Nearly all are well typed, so that most scripts compile and run."""

import random

EXPRESSIONS_PER_SCRIPT = 25
WHOLE = ["byte", "short", "char", "int", "long"]
NUMERIC = [*WHOLE, "float", "double"]
TYPES = [*NUMERIC, "boolean", "String"]
LITERALS = {
    "byte": ["(byte) -128", "(byte) 7"],
    "short": ["(short) 32767", "(short) -3"],
    "char": ["(char) 'a'", "(char) 'é'", "(char) '7'"],
    "int": ["0", "1", "2", "-1", "3", "33", "1000", "2147483647", "-2147483648"],
    "long": ["0L", "5L", "-64L", "4294967296L", "9007199254740993L", "9223372036854775807L"],
    "float": ["0.1f", "-2.5f", "3.4e38f", "1e-40f", "16777216f"],
    "double": ["0.0", "-0.0", "0.1", "19.99", "-2.5", "1e7", "1e-5", "1e308", "4.9e-324"],
    "boolean": ["true", "false"],
    "String": ["''", "'a'", "'12'", "' 1.5 '", "'Straße'", "'a,b,,c'", "'é😀x'", "'-7'"],
}

# <int> is an expression of that type and <same> one of the result's. <whole>, <number> and <any> pick one.
WHOLE_FORMS = [f"<same> {op} <int>" for op in "+-*&|^"]
# A cluster cannot compile a division by a constant zero, nor instanceof on a long or a double.
WHOLE_FORMS += [f"<same> {op} (<int> + zero)" for op in "/%"]
WHOLE_FORMS += ["<same> << <whole>", "<same> >> <whole>", "<same> >>> <whole>", "~<same>", "-(<same>)"]
REAL_FORMS = [f"<same> {op} <{other}>" for op in "+-*/%" for other in ("whole", "same")] + ["-(<same>)"]
FORMS = {
    "int": WHOLE_FORMS
    + ["<byte> + <char>", "-(<short>)", "<String>.length()", "<String>.indexOf(<String>, <int>)"]
    + ["<String>.compareTo(<String>)", "Objects.hashCode(<any>)", "Integer.parseInt(<String>)"]
    + ["<String>.lastIndexOf(<String>)"],
    "long": WHOLE_FORMS + ["<int> * <long>", "Math.round(<number>)"],
    "float": REAL_FORMS + ["Float.parseFloat(<String>)"],
    "double": REAL_FORMS
    + ["<float> * <double>", "Math.floor(<number>)", "Math.sqrt(<number>)", "Math.max(<number>, <number>)"]
    + ["Double.parseDouble(<String>)"],
    "boolean": [f"<number> {op} <number>" for op in ("<", "<=", ">", ">=", "==", "!=")]
    + ["!<same>", "<same> && <same>", "<same> || <same>", "<same> ^ <same>", "<String> == <String>"]
    + ["<String>.endsWith(<String>)", "<String> =~ /^\\W|\\d$/", "(def) <any> instanceof Number"],
    "String": ["<same> + <any>", "<any> + <same>", "<same>.substring(<int> & 1)", "<same>.trim()"]
    + [
        "(String) (def) <same>",
        "<same>.toUpperCase()",
        "<same>.replace(<same>, <same>)",
        "String.valueOf(<any>)",
    ]
    + ["String.format('%,.2f', new def[] {<double>})", "BigDecimal.valueOf(<number>).toString()"],
}
ASSIGNMENTS = ["+=", "-=", "*=", "/=", "%="]


class Generator:
    """Each type has two variables: one declared with it, and one def that holds such a value."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def leaf(self, type: str) -> str:
        choice = self.random.random()
        if choice < 0.03:
            return self.random.choice(["nothing", f"def_{self.random.choice(TYPES)}"])
        if choice < 0.55:
            return self.random.choice([f"typed_{type}", f"def_{type}"])
        if type == "double" and choice < 0.7:
            return repr(self.random.uniform(-1, 1) * 10 ** self.random.randint(-12, 25))
        return self.random.choice(LITERALS[type])

    def expression(self, type: str, depth: int) -> str:
        if depth == 0 or self.random.random() < 0.15:
            return f"({self.leaf(type)})"
        forms = FORMS.get(type, []) + ["<boolean> ? <same> : <same>"]
        if type in NUMERIC:
            variable = f"{self.random.choice(['typed', 'def'])}_{type}"
            forms += [f"({type}) <number>", f"({type}) (def) <number>", f"{variable}++", f"--{variable}"]
            forms += [f"{variable} {self.random.choice(ASSIGNMENTS)} <number>"]
        form = self.random.choice(forms)
        choices = {name: [name] for name in TYPES}
        choices |= {"same": [type], "whole": WHOLE, "number": NUMERIC, "any": TYPES}
        for name, types in choices.items():
            while f"<{name}>" in form:
                form = form.replace(f"<{name}>", self.expression(self.random.choice(types), depth - 1), 1)
        return f"({form})"


def random_script(seed: int) -> str:
    """Records the text and the class of each expression's value, or that it threw."""
    generator = Generator(seed)
    tests = " : ".join(f"v instanceof {type} ? '{type}'" for type in TYPES)
    lines = [f"String show(def v) {{ ({tests} : 'null') + ' ' + v }}", "def nothing = null; int zero = 0;"]
    for type in TYPES:
        lines.append(f"{type} typed_{type} = {generator.random.choice(LITERALS[type])};")
        lines.append(f"def def_{type} = {generator.random.choice(LITERALS[type])};")
    for number in range(EXPRESSIONS_PER_SCRIPT):
        expression = generator.expression(generator.random.choice(TYPES), 3)
        target = f"ctx._source.r{number}"
        lines.append(f"try {{ {target} = show({expression}) }} catch (Exception e) {{ {target} = 'threw' }}")
    return "\n".join(lines)
