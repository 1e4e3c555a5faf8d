"""CPython as a mirrored runtime. It uses only the public names of `stillframe.runtime`."""
