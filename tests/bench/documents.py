"""A workload: encodes and decodes a list of small documents."""

import json

documents = [{"number": n, "title": f"document {n}", "labels": [f"l{n % 5}", f"m{n % 13}"]} for n in range(50_000)]
print(sum(len(json.loads(json.dumps(documents))) for _ in range(7)))
