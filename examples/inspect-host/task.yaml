agent: inspect
goal: Is there room on the root disk?
input: {check: disk, path: /, limit_percent: 90}
---
agent: inspect
goal: Is there memory to spare?
input: {check: memory, limit_percent: 90}
---
agent: inspect
goal: Are the cores keeping up?
input: {check: load, limit_percent: 150}
