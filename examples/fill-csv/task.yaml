agent: muster.batch
budget: {cost_usd: 0.25}
input:
  rows: errors.csv
  key: [code]
  required: [cause, retry]
  each:
    agent: explain
    goal: Give this error's most common cause in one sentence, and say whether a plain retry is likely to help.
    output_schema:
      type: object
      properties: {cause: {type: string}, retry: {type: boolean}}
      required: [cause, retry]
      additionalProperties: false
    budget: {cost_usd: 0.03}
  concurrency: 2
  rounds: 2
  breaker: {ratio: 0.8, min_rows: 5}
  ledger: runbook
  reuse: true
