"""Events as an application would send them."""

CONTEXT = "The kettle has a two-year warranty. It holds 1.7 litres."


def exchange(id="r-1", **fields):
    return {
        "id": id,
        "service": "shop",
        "query": "How long is the kettle's warranty?",
        "answer": "The kettle has a two-year warranty.",
        "contexts": [CONTEXT],
        **fields,
    }


def request(id="r-1", **fields):
    query = exchange()["query"]
    return {"type": "request", "id": id, "service": "shop", "query": query, **fields}


def response(id="r-1", **fields):
    event = exchange(id, type="response", **fields)
    del event["query"]
    return event


def vote(id="r-1", rating="down", **fields):
    return {"type": "feedback", "id": id, "service": "shop", "rating": rating, **fields}
