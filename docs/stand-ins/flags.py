"""A small REST service, for the recipe of that name."""

from aiohttp import web

flags = {"dark-mode": {"name": "dark-mode", "percent": 0, "owner": "web"}}


@web.middleware
async def check_token(request, handler):
    if request.headers.get("Authorization") != "Bearer let-me-in":
        raise web.HTTPUnauthorized
    return await handler(request)


async def list_flags(request):
    return web.json_response({"flags": list(flags.values())})


async def change_flag(request):
    flag = flags[request.match_info["name"]]
    flag.update(await request.json())
    return web.json_response(flag)


app = web.Application(middlewares=[check_token])
app.add_routes([web.get("/flags", list_flags), web.patch("/flags/{name}", change_flag)])
web.run_app(app, host="127.0.0.1", port=8080)
