import asyncio
from types import SimpleNamespace


class MobileGymEnv:
    APP_NAME_MAP = {"笔记": "notes"}

    def __init__(self, **options):
        self._page = None

    async def open_app(self, app):
        await self._page.wait_for_function("() => Boolean(window.__SIM_FS__)", timeout=1)
        await self._page.evaluate("({a}) => { window.__OS__.openApp(a); }", {"a": app})
        await asyncio.sleep(0.3)

    async def get_observation(self):
        return SimpleNamespace(state=await self._page.evaluate("__SIM__.getState()"))
