"""What a module means, for the ops and for `scan`. Each question is answered in one file.

scopes           Which variable does a name mean, and what binds or reads it?
imports          What does an import statement load and bind?
exports          What is in `__all__`, and what does `import *` take?
guards           Is code only for type checkers, for a script, or for some platforms?
annotations      Is a read in an annotation that Python does not evaluate?
values, calls    What may an expression be, and which functions run at import?
threads          Which threads start at import? `thread_imports` says what they import.
namespaces       Where are variables read by name, as through `globals()`?
dynamic_names    Which names may a module have that no statement plainly binds?
lazy_exports     Which names does a lazy module offer?
fallbacks        Does code expect that a name may be missing?
submodules       Which of a distribution's modules does an import load?
references       Which other files use a module's names?
optional_imports Which `try` only imports something, with a fallback?
library          Where is a module's source, and which modules are sure to be loaded?
objects          Which object is an expression, across files, and which module holds it?
side_effects     What does importing a module change in others?
handovers        Where are a file's functions handed to a thread, a hook or a framework?
overview         A module's top-level names and its imports, cheaply enough for every file.
"""
