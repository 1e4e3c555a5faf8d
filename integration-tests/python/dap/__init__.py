"""`stillframe dap`, as an editor uses it."""
