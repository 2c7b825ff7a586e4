version: 1
models:
  default:
    # A local server by default. examples/README.md shows the variables for a hosted model.
    provider: ${MODEL_PROVIDER:-openai}
    name: ${MODEL_NAME:-local}
    base_url: ${MODEL_URL:-http://127.0.0.1:8080/v1}
    api_key_env: MODEL_API_KEY
    context_tokens: ${MODEL_CONTEXT:-8192}
    # US dollars for a million tokens. The cap is only as true as these are.
    price:
      input_per_mtok: ${MODEL_INPUT_PRICE:-3}
      output_per_mtok: ${MODEL_OUTPUT_PRICE:-15}
agents:
  explain:
    kind: model
    description: Explains one operating system error.
    instructions: You write a runbook for people who operate Linux servers. Be brief and concrete.
