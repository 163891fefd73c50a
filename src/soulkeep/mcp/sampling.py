"""Lending the client's own model to a soul whose engine is `auto`.

Revision 2026-07-28 deprecates sampling and has no requests from server to client, so this serves
clients that still speak an earlier one.
"""

from typing import Any

from mcp import types
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext

from soulkeep.engines.callables import CallableEngine
from soulkeep.engines.engine import MAX_TOKENS, BadReply
from soulkeep.service.models.settings import lent_engine

NAME = "mcp-sampling"


async def lend_clients_model(
    ctx: ServerRequestContext[Any, Any], call_next: CallNext
) -> HandlerResult:
    """Middleware. Tools run on worker threads, which inherit the context variable."""
    session = ctx.session
    offers = session.client_capabilities and session.client_capabilities.sampling is not None
    if not (ctx.method == "tools/call" and offers and session.can_send_request):
        return await call_next(ctx)

    async def sample(prompt: str) -> str:
        message = types.SamplingMessage(role="user", content=types.TextContent(text=prompt))
        params = types.CreateMessageRequestParams(messages=[message], max_tokens=MAX_TOKENS)
        reply = await session.send_request(
            types.CreateMessageRequest(params=params), types.CreateMessageResult
        )
        if reply.stop_reason == "maxTokens" or not isinstance(reply.content, types.TextContent):
            raise BadReply("The client's model gave no whole reply in text.")
        return reply.content.text

    token = lent_engine.set(CallableEngine(sample, name=NAME))
    try:
        return await call_next(ctx)
    finally:
        lent_engine.reset(token)
