"""What code means, for the ops, the name check, `scan` and `fix`. A question has one answer.

names/, in one file:
    scopes           Which variable does a name mean, and what binds or reads it?
    variables, flow  Which bindings may a read get? `unbound`: may it get none?
    conditions       Which tests decide whether code runs, and what does a version test give?
    guards           Is code only for type checkers, or for a script?
    handlers         Is a failure handled here? `fallbacks`: is a missing name expected?
    annotations      Is a read in an annotation that Python does not evaluate?
    signatures       Does a call fit a function's parameters?
    namespaces       Where are variables reached by name, as through `globals()`?
modules/:
    imports          What does an import statement bind? `lazy_modules`: is it lazy?
    library          Where is a module's source, and what does importing it load?
    attributes       Does a module have a name, and does an `import *` bring it?
    definitions      Which one definition does a dotted name lead to?
    dynamic_names    Can a module make names at run time? `lazy_exports`: which does it offer?
    exports          What is in `__all__`?
    portable         Is a name of the standard library the same on every platform?
    references       Which other files use a module's names?
    memory           Is what was found for an earlier edit still true?
    overview         A module's names and imports, cheaply enough for every file.
evaluation/:
    values           What may an expression be?
    calls            Which functions run at import, or when another does?
    changes          What does a node change? `side_effects`: what does an import, in others?
    threads          Which threads start at import? `thread_imports`: what do they import?
    handovers        Where are functions handed to a thread, a hook or a framework?
"""
