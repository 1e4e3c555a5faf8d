version: v2
lint:
  use:
    - STANDARD
    - COMMENTS
breaking:
  use:
    # The strictest set. Python's stubs have a module for each file, so even moving a message breaks a program.
    - FILE
