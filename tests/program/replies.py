"""Holds replies to their descriptions in the OpenAPI document, which come from src/service/replies."""

import re

import jsonschema

# Commands print the reply of the operation whose name their words spell, except for these.
RENAMED = {"aside": "feed.aside", "skip-gap": "skip_gap"}
OWN_OUTPUT = {"ingest", "contract.show", "contract.export"}


def closed(schema):
    """The document lets a later release add keys. Here a key that is not described is a fault."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    inner = {key: closed(value) for key, value in schema.items()}
    return inner | {"additionalProperties": False} if "properties" in schema else inner


class Replies:
    def __init__(self, document):
        shared = {"components": closed(document["components"])}

        def validator(schema):
            return jsonschema.Draft202012Validator(closed(schema) | shared)

        self.validators = {"error": validator({"$ref": "#/components/schemas/Error"})}
        self.routes = {}
        for path, methods in document["paths"].items():
            for method, described in methods.items():
                if content := described["responses"]["200"]["content"].get("application/json"):
                    self.validators[described["operationId"]] = validator(content["schema"])
                    route = re.sub(r"{\w+}", "[^/]+", f"{method.upper()} {path}")
                    self.routes[route] = described["operationId"]

    def check(self, operation, reply):
        fault = jsonschema.exceptions.best_match(self.validators[operation].iter_errors(reply))
        assert not fault, f"{operation} differs from replies.ts at {fault.json_path}: {fault.message}"

    def check_command(self, arguments, output):
        words = [RENAMED.get(word, word) for word in map(str, arguments[:2])]
        for name in (words[0], ".".join(words)):
            if name in self.validators and name not in OWN_OUTPUT and "refused" not in output:
                self.check(name, output)

    def check_response(self, method, target, reply):
        for route, operation in self.routes.items():
            if re.fullmatch(route, f"{method} {target.partition('?')[0]}"):
                self.check(operation, reply)
