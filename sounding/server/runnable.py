"""Research as the runnable that LangServe mounts. Each call starts a run in the background."""

from collections.abc import AsyncIterator, Mapping, Sequence
from types import UnionType
from typing import Annotated, Any, Self, cast, get_args

from fastapi import FastAPI, Request
from langchain_core.messages import AIMessage, BaseMessage, convert_to_messages
from langchain_core.runnables import ConfigurableFieldSpec, RunnableConfig, RunnableGenerator
from langchain_core.runnables.utils import AddableDict
from langserve import CustomUserType, add_routes
from pydantic import BaseModel, Field, create_model, model_validator
from pydantic.json_schema import SkipJsonSchema, WithJsonSchema

from sounding.domain.errors import InputError
from sounding.domain.run import checked_question
from sounding.domain.settings import Settings
from sounding.server.permissions import REQUESTABLE
from sounding.server.service import RunService
from sounding.server.views import Status

_CALLERS_OWN = ("__", "thread_id", "checkpoint_", "langgraph_", "assistant_id", "graph_id")
"""What a LangGraph caller's config holds for its own use."""

# The playground draws its forms from the schemas, and cannot draw a null or an untyped value.
_Null = SkipJsonSchema[None]
_TEXT = {"type": "string"}
_Message = Annotated[
    Any, WithJsonSchema({"type": "object", "properties": {"role": _TEXT, "content": _TEXT}})
]


class ResearchInput(CustomUserType):
    question: str | _Null = Field(default="", description="What to research.")
    messages: list[_Message] | _Null = Field(
        default=[], description="A chat. Without `question`, its last human message is used."
    )

    @model_validator(mode="after")
    def _has_question(self) -> Self:
        self.asked()
        return self

    def chat(self) -> list[BaseMessage]:
        try:
            return convert_to_messages(self.messages or [])
        except (ValueError, TypeError, KeyError, AttributeError, NotImplementedError):
            raise InputError("Each message needs a `role` and a `content`.") from None

    def asked(self) -> str:
        said = [str(message.text) for message in self.chat() if message.type == "human"]
        return checked_question(self.question or (said[-1] if said else ""))


class ResearchOutput(BaseModel):
    run_id: str
    status: Status
    markdown: str = Field(description="The report.")
    request: dict[str, Any] = Field(
        description="With needs_input: what to answer at /runs/{run_id}/answer."
    )
    error: str = Field(description="With failed: the cause.")
    messages: list[dict[str, Any]] = Field(description="The chat, then the report.")


def _without_default(schema: dict[str, Any]) -> None:
    schema.pop("default", None)


def _specs() -> list[ConfigurableFieldSpec]:
    unset = Field(json_schema_extra=_without_default)
    specs = [
        ConfigurableFieldSpec("run_id", Annotated[str, unset], "Run id", "A name for the run.")
    ]
    for name in REQUESTABLE:
        field = Settings.model_fields[name]
        kind: Any = field.annotation
        kind = get_args(kind)[0] if isinstance(kind, UnionType) else kind
        specs.append(ConfigurableFieldSpec(name, Annotated[kind, unset], name, field.description))
    return specs


class Research(RunnableGenerator[ResearchInput, dict[str, Any]]):
    """It streams {"progress": [news]}, and last the output, so that chunks add up."""

    def __init__(self, service: RunService) -> None:
        super().__init__(cast(Any, self._research), name="research")
        self._service = service

    def get_input_schema(self, config: RunnableConfig | None = None) -> type[BaseModel]:
        return ResearchInput

    def get_output_schema(self, config: RunnableConfig | None = None) -> type[BaseModel]:
        return ResearchOutput

    @property
    def config_specs(self) -> list[ConfigurableFieldSpec]:
        return _specs()

    def config_schema(self, *, include: Sequence[str] | None = None) -> type[BaseModel]:
        """Everything reaches the Desk, which refuses by name what LangServe would drop."""
        about: Any = Field(default={}, description="The settings: see /research/config_schema.")
        return create_model("ResearchConfig", configurable=(dict[str, Any], about))

    async def ainvoke(
        self, input: ResearchInput, config: RunnableConfig | None = None, **options: Any
    ) -> dict[str, Any]:
        return [chunk async for chunk in self.astream(input, config, **options)][-1]

    async def _research(
        self, inputs: AsyncIterator[ResearchInput], config: RunnableConfig
    ) -> AsyncIterator[dict[str, Any]]:
        async for given in inputs:
            thread = config.get("configurable", {}).get("thread_id")
            last = await self._service.chats.last_run(thread, given.chat())
            job = await self._service.converse(last, given.asked(), _requested(config))
            run_id = job.ticket.run_id
            yield AddableDict(progress=[{"run_id": run_id}])
            async for news in job.news():
                if news.keys() != {"tokens"}:
                    yield AddableDict(progress=[news])
            await job.ended()
            if isinstance(job.error, InputError):
                raise job.error
            view = await self._service.view(run_id)
            if thread or given.messages:
                await self._service.chats.remember(thread, view.markdown, run_id)
            reply = [AIMessage(view.markdown, id=f"report-{run_id}")] if view.markdown else []
            output = view.model_dump(include=set(ResearchOutput.model_fields))
            yield AddableDict(output, messages=[*given.chat(), *reply])


def mount(app: FastAPI, service: RunService) -> None:
    async def checked(config: dict[str, Any], request: Request) -> dict[str, Any]:
        """Refuse here, before a stream has sent its 200 or a batch has started in part."""
        if request.method == "POST":
            await service.check(_requested(config))
            inputs = (await request.json()).get("inputs")
            service.jobs.require_room(len(inputs) if isinstance(inputs, list) else 1)
        return config

    add_routes(
        app,
        Research(service),
        path="/research",
        per_req_config_modifier=checked,
        disabled_endpoints=["feedback", "public_trace_link"],
    )


def _requested(config: Mapping[str, Any]) -> dict[str, Any]:
    """The playground sends an empty list or string for a field that was left alone."""
    values = (config.get("configurable") or {}).items()
    return {k: v for k, v in values if v not in ([], "") and not k.startswith(_CALLERS_OWN)}
