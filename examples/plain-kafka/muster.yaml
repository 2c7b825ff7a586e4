version: 1
agents:
  kernel:
    kind: command
    description: Names this machine's operating system.
    command: [uname, -sr]
    effect: none
