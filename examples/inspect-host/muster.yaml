version: 1
limits: {slots: 3}
agents:
  inspect:
    kind: command
    description: Measures the disk, memory or load of this machine against a limit.
    command: [./inspect.sh]
    effect: none
