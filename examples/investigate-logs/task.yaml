agent: lead
goal: Checkout failed for a while. Why, how many requests were hit, and is the cause gone?
context: {window: "2026-12-25, 20:50 to 21:00 UTC", failed_request: an HTTP status of 500 or above}
budget: {tokens: 200000, steps: 48, soft_timeout: 10m, hard_timeout: 15m}
# An answer that rests on no log is no success, however well it reads.
acceptance: ["facts.exists(fact, size(fact.evidence) > 0)"]
