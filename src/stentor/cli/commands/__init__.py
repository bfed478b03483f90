"""One module for each command or group. They import the library only when they run."""
