"""An LLM as the scorer or as a second opinion, over the OpenAI-compatible chat protocol."""
