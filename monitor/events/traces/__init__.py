"""From OTLP traces to exchanges: the wire formats, the span conventions, and assembly."""
