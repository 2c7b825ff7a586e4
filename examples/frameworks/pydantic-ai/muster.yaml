version: 1
models:
  default:
    provider: openai
    name: ${MODEL_NAME:-local}
    base_url: ${MODEL_URL:-http://127.0.0.1:8080/v1}
    api_key_env: MODEL_API_KEY
    context_tokens: ${MODEL_CONTEXT:-8192}
    price: {input_per_mtok: 3, output_per_mtok: 15}   # put your provider's here
agents:
  pydantic-ai:
    kind: command
    command: ["${PYTHON:-python3}", agent.py]
    models: [default]
    effect: none          # the program itself only reads, so it may be started again
    budget: {cost_usd: 1}
