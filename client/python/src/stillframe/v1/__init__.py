"""The messages and services of `stillframe.v1`. Generated: do not edit."""
