"""Aegra's custom app. It adds no route, and stops a server that has no authentication."""

from fastapi import FastAPI

from sounding.api.deployment import require_aegra_authentication

require_aegra_authentication()

app = FastAPI()
