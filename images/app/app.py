"""An application whose one dependency does not import until it is patched."""

from frozendict import frozendict

print(frozendict(status="working"))
