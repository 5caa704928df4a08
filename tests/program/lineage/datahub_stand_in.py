"""A stand-in for DataHub's metadata service. It is not DataHub.

Queries are validated and executed against DataHub's real GraphQL schema, so one that DataHub would refuse is
refused here. The resolvers are ours, and reproduce the habits of DataHub that can mislead a client.
"""

import functools
import json
import time
import urllib.parse
import uuid
from dataclasses import dataclass, field

import graphql
from harness import shared

from lineage.loopback import HANG_UP, JsonServer

TOKEN = "catalog-token"
KINDS = {
    "dataFlow": ("DataFlow", "DATA_FLOW"),
    "dataset": ("Dataset", "DATASET"),
    "dataJob": ("DataJob", "DATA_JOB"),
    "chart": ("Chart", "CHART"),
    "mlModel": ("MLModel", "MLMODEL"),
}
TAKE_INCIDENTS = {"dataset", "dataJob", "dataFlow", "dashboard", "chart", "schemaField"}


def dataset(platform, name):
    return f"urn:li:dataset:(urn:li:dataPlatform:{platform},{name},PROD)"


def query_urn(urn):
    return f"urn:li:query:{urn.encode().hex()}"


def column_urn(urn, path):
    return f"urn:li:schemaField:({urn},{path})"


@functools.cache
def schema(level):
    """The whole schema ("full"), or less what releases before 1.0.0 ("status") and 0.13.0 ("none") lack."""
    text = "\n".join(path.read_text() for path in sorted(shared("specs/datahub-graphql").glob("*.graphql")))
    built = graphql.build_schema(text, assume_valid=True, no_location=True)
    types = built.type_map
    if level != "full":
        del built.mutation_type.fields["updateIncident"], types["IncidentStage"]
        del types["IncidentStatus"].fields["stage"], types["IncidentStatusInput"].fields["stage"]
        for name in ("resourceUrns", "assigneeUrns", "status", "startedAt", "priority"):
            del types["RaiseIncidentInput"].fields[name]
    if level == "none":
        del built.mutation_type.fields["raiseIncident"], built.mutation_type.fields["updateIncidentStatus"]
        del types["IncidentType"], types["Dataset"].fields["incidents"]
    return built


@functools.cache
def checked(level, query):
    document = graphql.parse(query)
    return document, graphql.validate(schema(level), document)


def refuse(code, message):
    raise graphql.GraphQLError(message, extensions={"code": code, "classification": "DataFetchingException"})


def check_resources(urns, hub):
    if hub.protected & set(urns):
        refuse(403, "Unauthorized to perform this action.")
    if any(urn.split(":")[2] not in TAKE_INCIDENTS for urn in urns):
        refuse(400, "The entity type is not a valid destination for /entities/*")


@dataclass
class Asset:
    fields: list = field(default_factory=list)
    reads: list = field(default_factory=list)
    columns: list = field(default_factory=list)  # (source URN or None, its path, target URN, its path)
    owner: str = ""
    age_days: int = 0  # Of its lineage. Its other aspects are ingested all the time.
    removed: bool = False
    query: str | None = None  # The SQL that its edges were parsed from.
    view: str | None = None
    description: str | None = None  # As ingested.
    edited: str | None = None  # As people wrote it.
    tags: set = field(default_factory=set)


class DataHub(JsonServer):
    def __init__(self):
        super().__init__()
        schema("full")
        self.level = "full"
        self.has_ghosts = True  # Not in 0.14.1 and older.
        self.assets = {}
        self.incidents = {}
        self.tags = set()
        self.history = []  # Each status that was written.
        self.down = False
        self.forbidden = False  # The token may not write.
        self.protected = set()  # Nor to these assets.
        self.row_cap = 10000  # Lineage past this row is counted but never returned.
        self.index_lags = False  # A new incident is not listed until `indexed` has it.
        self.indexed = set()
        self.drop_replies = False  # Writes take effect, and their replies are lost.
        self.search_cache = {}

    def add(self, urn, fields=(), reads=None, **more):
        """`reads` maps each upstream URN to {own column: its column}."""
        reads = reads or {}
        columns = [(source, theirs, urn, own) for source in reads for own, theirs in reads[source].items()]
        self.assets[urn] = Asset(list(fields) or [own for *_, own in columns], list(reads), columns, **more)
        return urn

    def answer(self, method, path, headers, body):
        if self.down:
            return 503, None
        if headers.get("Authorization") != f"Bearer {TOKEN}":
            return 401, None
        if path == "/config":
            versions = {"acryldata/datahub": {"version": "v1.6.0"}}
            return 200, {"noCode": "true", "versions": versions, "datahub": {"serverEnv": "core"}}
        if path.startswith("/aspects/"):
            return self.key_aspect(urllib.parse.unquote(path.removeprefix("/aspects/").partition("?")[0]))
        if path.startswith("/entitiesV2/") and path.endswith(("(upstreamLineage)", "(dataJobInputOutput)")):
            return self.lineage_aspect(
                *urllib.parse.unquote(path.removeprefix("/entitiesV2/")).split("?aspects=List")
            )
        if (method, path) != ("POST", "/api/graphql"):
            return 404, None
        document, faults = checked(self.level, body["query"])
        if not self.has_ghosts and "includeGhostEntities" in body["query"]:
            faults = [graphql.GraphQLError("a field not in 'LineageInput': 'includeGhostEntities'")]
        if faults:
            errors = [
                {
                    "message": f"Validation error (FieldUndefined): {fault.message}",
                    "extensions": {"classification": "ValidationError"},
                }
                for fault in faults
            ]
            return 200, {"errors": errors}
        writes = body["query"].lstrip().startswith("mutation")
        root = Mutations(self) if writes else Queries(self)
        result = graphql.execute(
            schema(self.level), document, root, None, body.get("variables"), body.get("operationName")
        )
        return HANG_UP if writes and self.drop_replies else (200, result.formatted)

    def lineage_aspect(self, urn, listed):
        asset = self.assets.get(urn, Asset())
        observed = {"lastObserved": int(time.time() - asset.age_days * 86400) * 1000}
        aspects = {listed.strip("()"): {"value": {}, "systemMetadata": observed}} if asset.reads else {}
        return 200, {"urn": urn, "aspects": aspects}

    def key_aspect(self, urn):
        """How DataHub's Python client asks whether a dataset exists."""
        if urn not in self.assets:
            return 404, None
        key = {"platform": "urn:li:dataPlatform:any", "name": urn, "origin": "PROD"}
        return 200, {"version": 0, "aspect": {"com.linkedin.metadata.key.DatasetKey": key}}


class Queries:
    def __init__(self, hub):
        self.hub = hub

    def entityExists(self, _, urn):
        return urn in self.hub.assets or urn in self.hub.tags

    def entity(self, _, urn):
        if urn.startswith("urn:li:incident:"):
            return self.hub.incidents.get(urn)
        return self.describe(urn)

    dataset = entity

    def describe(self, urn):
        """An unknown URN gives a stub, not null."""
        if urn.startswith("urn:li:query:"):
            statement = {
                "value": self.hub.assets[bytes.fromhex(urn.split(":")[3]).decode()].query,
                "language": "SQL",
            }
            return {
                "__typename": "QueryEntity",
                "urn": urn,
                "type": "QUERY",
                "properties": {"statement": statement},
            }
        asset = self.hub.assets.get(urn, Asset())
        typename, kind = KINDS[urn.split(":")[2]]
        name = urn.split(",")[-2] if kind == "DATASET" else urn.split(",")[-1].rstrip(")")
        ends = lambda on, path: [{"urn": on, "path": path}] if on else []  # noqa: E731
        columns = [{"upstreams": ends(*edge[:2]), "downstreams": ends(*edge[2:])} for edge in asset.columns]
        columns = [column | {"query": asset.query and query_urn(urn)} for column in columns]
        fields = [
            {"fieldPath": path, "nullable": True, "type": "STRING", "recursive": False}
            for path in asset.fields
        ]
        user = {
            "__typename": "CorpUser",
            "urn": f"urn:li:corpuser:{asset.owner}",
            "type": "CORP_USER",
            "username": asset.owner,
            "properties": {
                "active": True,
                "displayName": asset.owner.title(),
                "email": f"{asset.owner}@example.com",
            },
        }
        return {
            "__typename": typename,
            "urn": urn,
            "type": kind,
            "name": name,
            "jobId": name,
            "exists": urn in self.hub.assets,
            "platform": {"urn": "urn:li:dataPlatform:any", "type": "DATA_PLATFORM", "name": "any"},
            "properties": {"name": name, "origin": "PROD", "description": asset.description},
            "editableProperties": {"description": asset.edited},
            "lastIngested": int(time.time()) * 1000,
            "viewProperties": asset.view and {"materialized": False, "logic": asset.view, "language": "SQL"},
            "status": {"removed": asset.removed},
            "tags": {
                "tags": [{"tag": {"urn": tag, "type": "TAG"}, "associatedUrn": urn} for tag in asset.tags]
            },
            "ownership": {"owners": [{"owner": user, "associatedUrn": urn}]} if asset.owner else None,
            "schemaMetadata": {"name": name, "platformUrn": "any", "fields": fields} if fields else None,
            "fineGrainedLineages": columns,
            "inputOutput": {"fineGrainedLineages": columns},
            "inputFields": {"fields": [{"schemaFieldUrn": column_urn(*edge[:2])} for edge in asset.columns]},
            "lineage": lambda _, input: self.one_hop(urn, input),
            "incidents": lambda _, start=0, count=20: self.incidents_of(urn, start, count),
        }

    def consumers(self, urn):
        return [other for other, asset in self.hub.assets.items() if urn in asset.reads]

    def one_hop(self, urn, given):
        assert given["direction"] == "DOWNSTREAM"
        found = self.consumers(urn)
        # The query that made an edge is a row of its own.
        found += [query_urn(other) for other in found if self.hub.assets[other].query]
        page = found[: self.hub.row_cap][given["start"] :][: given["count"]]
        rows = [{"type": "DownstreamOf", "degree": 1, "entity": self.describe(other)} for other in page]
        return {"total": len(found), "filtered": 0, "relationships": rows}

    def searchAcrossLineage(self, _, input):
        """Cached, and silent about it. A wrong URN or spelling looks like a column that nobody reads."""
        assert input["direction"] == "DOWNSTREAM" and '"values": ["1"]' in json.dumps(input["orFilters"])
        if input["urn"] not in self.hub.search_cache or (input.get("searchFlags") or {}).get("skipCache"):
            self.hub.search_cache[input["urn"]] = self.search(input["urn"])
        rows = self.hub.search_cache[input["urn"]]
        page = rows[: self.hub.row_cap][input.get("start", 0) :][: input["count"]]
        return {"total": len(rows), "facets": [], "searchResults": page}

    def search(self, urn):
        def node(on, path):
            return {
                "__typename": "SchemaFieldEntity",
                "urn": column_urn(on, path),
                "type": "SCHEMA_FIELD",
                "fieldPath": path,
                "parent": self.describe(on),
            }

        paths = {other: [] for other in self.consumers(urn)}
        for asset in self.hub.assets.values():
            for edge in asset.columns:
                if not edge[0]:
                    break  # Indexing stops at the first entry that lacks an end.
                if column_urn(*edge[:2]) == urn:
                    paths.setdefault(edge[2], []).append({"path": [node(*edge[:2]), node(*edge[2:])]})
        return [
            {"entity": self.describe(other), "degree": 1, "paths": found}
            for other, found in paths.items()
            if not self.hub.assets[other].removed
        ]

    def incidents_of(self, urn, start, count):
        found = [
            incident
            for incident in reversed(self.hub.incidents.values())
            if urn in incident["resourceUrns"] and incident["urn"] in self.hub.indexed
        ]
        return {"start": start, "count": count, "total": len(found), "incidents": found[start:][:count]}


class Mutations:
    def __init__(self, hub):
        self.hub = hub

    def __getattribute__(self, name):
        if name != "hub" and self.hub.forbidden:
            refuse(403, "Unauthorized to perform this action.")
        return object.__getattribute__(self, name)

    def raiseIncident(self, _, input):
        """Mints a new URN every time."""
        resources = input.get("resourceUrns", []) + ([input["resourceUrn"]] if "resourceUrn" in input else [])
        resources = [urn for urn in resources if urn.startswith("urn:li:")]
        if not resources or (input["type"] == "CUSTOM" and not input.get("customType")):
            refuse(400, "At least 1 resource urn must be defined, and a custom type for CUSTOM.")
        check_resources(resources, self.hub)
        urn = f"urn:li:incident:{uuid.uuid4()}"
        self.hub.incidents[urn] = input | {
            "__typename": "Incident",
            "urn": urn,
            "type": "INCIDENT",
            "incidentType": input["type"],
            "resourceUrns": resources,
        }
        if not self.hub.index_lags:
            self.hub.indexed.add(urn)
        self.updateIncidentStatus(_, urn, input.get("status", {"state": "ACTIVE"}))
        return urn

    def updateIncident(self, _, urn, input):
        """Erases the priority and the assignees unless they are sent again."""
        incident = self.incident(urn)
        if input.get("resourceUrns") == []:
            refuse(400, "resourceUrns cannot be empty if provided")
        check_resources(input.get("resourceUrns", []), self.hub)
        incident.update({key: input[key] for key in ("title", "description", "resourceUrns") if key in input})
        incident.update({key: input.get(key) for key in ("priority", "assigneeUrns")})
        return self.updateIncidentStatus(_, urn, input.get("status", incident["status"]))

    def updateIncidentStatus(self, _, urn, input):
        incident = self.incident(urn)
        incident["status"] = dict(input)
        incident["assignees"] = lambda _: [
            {"__typename": "CorpUser", "urn": user} for user in incident.get("assigneeUrns") or []
        ]
        self.hub.history.append(dict(input))
        return True

    def incident(self, urn):
        return self.hub.incidents.get(urn) or refuse(404, "Incident does not exist.")

    def createTag(self, _, input):
        urn = f"urn:li:tag:{input.get('id') or uuid.uuid4()}"
        if urn in self.hub.tags:
            refuse(400, "This Tag already exists!")
        self.hub.tags.add(urn)
        return urn

    def asset(self, given):
        if given["resourceUrn"] not in self.hub.assets or (
            "tagUrn" in given and given["tagUrn"] not in self.hub.tags
        ):
            refuse(400, "The tag or the resource does not exist.")
        return self.hub.assets[given["resourceUrn"]]

    def addTag(self, _, input):
        self.asset(input).tags.add(input["tagUrn"])
        return True

    def removeTag(self, _, input):
        self.asset(input).tags.discard(input["tagUrn"])
        return True

    def updateDescription(self, _, input):
        """Replaces all that people wrote."""
        self.asset(input).edited = input["description"]
        return True
