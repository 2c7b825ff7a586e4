agent: largest
goal: What takes the most space among the examples?
input: {path: ..}
budget: {steps: 12, soft_timeout: 1m}
