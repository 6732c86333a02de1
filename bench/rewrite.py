"""Work for Python's own library: parse some of its modules, print them again, and compare."""

import ast
import difflib
import inspect
import sys
import tokenize

for _ in range(int(sys.argv[1])):
    for module in (ast, difflib, inspect, tokenize):
        source = inspect.getsource(module)
        again = ast.unparse(ast.parse(source))
        list(difflib.unified_diff(source.split(), again.split()[:3000]))
