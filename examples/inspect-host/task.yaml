agent: muster.batch
goal: Is this machine healthy?
input:
  rows:
    - {check: disk, limit_percent: 90}
    - {check: memory, limit_percent: 90}
    - {check: load, limit_percent: 150}
  key: [check]
  # A check that cannot be made gives no state, which leaves its row unfinished: a gap in the report.
  required: [state, used_percent]
  each:
    agent: inspect
    goal: Measure this, and compare it with its limit.
    budget: {soft_timeout: 20s, hard_timeout: 30s}
