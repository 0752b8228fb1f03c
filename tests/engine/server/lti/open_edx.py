"""Open edX's own LTI views, from lti-consumer-xblock, in a bare Django project on loopback.

python open_edx.py TOOL_ADDRESS FOLDER prints what an administrator would copy, and serves. Only
what the rest of Open edX would supply is stood in for: users, the course, and its page.
"""

import json
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import django
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from django.conf import settings
from django.core.management import call_command
from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse, JsonResponse
from django.urls import include, path
from django.utils.html import format_html

COURSE = "course-v1:School+Maths+2027"
BLOCK = "block-v1:School+Maths+2027+type@lti_consumer+block@1"
PEOPLE = {"Teacher T": "instructor", "Pupil A": "student", "Pupil B": "student"}
PEOPLE |= {"Pupil C": "Community TA", "Pupil D": "student"}

tool, folder = sys.argv[1:]
server = ThreadedWSGIServer(("127.0.0.1", 0), WSGIRequestHandler)
address = f"http://localhost:{server.server_port}"
apps = ["django.contrib.auth", "django.contrib.contenttypes", "config_models", "lti_consumer"]
settings.configure(
    ALLOWED_HOSTS=["localhost"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{folder}/edx.db"}},
    INSTALLED_APPS=apps,
    LMS_ROOT_URL=address,
    MIDDLEWARE=[f"{__name__}.signed_in"],
    MIGRATION_MODULES={app.rpartition(".")[2]: None for app in apps},
    OPENEDX_TELEMETRY=[],
    PLATFORM_NAME="Open edX",
    ROOT_URLCONF=__name__,
    SECRET_KEY="for a test",
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}],
    USAGE_ID_PATTERN=r"(?P<usage_id>block-v1:[^/]+)",
    LOGGING={
        "version": 1,
        "handlers": {"errors": {"class": "logging.StreamHandler", "level": "WARNING"}},
        "loggers": {"django.server": {"level": "CRITICAL"}},
        "root": {"handlers": ["errors"]},
    },
)
django.setup()
call_command("migrate", run_syncdb=True, verbosity=0)

from lti_consumer import api, models  # noqa: E402
from lti_consumer.data import Lti1p3LaunchData  # noqa: E402
from lti_consumer.lti_1p3 import consumer  # noqa: E402
from lti_consumer.plugin import compat, views  # noqa: E402


def signed_in(handle):
    def with_user(request):
        request.user = None
        return handle(request)

    return with_user


def members(course):
    return {
        id: {"id": id, "name": name, "roles": [role], "external_id": name.replace(" ", "-")}
        for id, (name, role) in enumerate(PEOPLE.items())
    }


published = {}  # what Open edX would put into its gradebook
block = MagicMock(weight=10, display_name="Unit", start=None, due=None, has_score=True)
block.set_user_module_score = lambda user, score, *_: published.update({user: score})
compat.load_enough_xblock = compat.load_block_as_user = lambda location: block
compat.get_user_from_external_user_id = str
compat.get_course_members = members
compat.user_has_studio_write_access = lambda *_: True
compat.merge_course_forum_roles = compat.nrps_pii_disallowed = lambda *_: None
views.LtiNrpsContextMembershipViewSet.attach_external_user_ids = lambda *_: None
# Open edX pages its roster only where the address asks for that.
consumer.LtiNrps = lambda url, made=consumer.LtiNrps: made(f"{url}?limit=2")

key = rsa.generate_private_key(65537, 2048).private_bytes(
    serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
)
config = models.LtiConfiguration.objects.create(
    version="lti_1p3",
    config_store="CONFIG_ON_DB",
    location=views.UsageKey.from_string(BLOCK),
    lti_1p3_passport=models.Lti1p3Passport.objects.create(
        lti_1p3_internal_private_key=key.decode(),
        lti_1p3_internal_private_key_id="edx",
        lti_1p3_tool_keyset_url=f"{tool}/lti/keys",
    ),
    lti_1p3_oidc_url=f"{tool}/lti/login",
    lti_1p3_launch_url=f"{tool}/lti/launch",
    lti_advantage_deep_linking_enabled=True,
    lti_advantage_deep_linking_launch_url=f"{tool}/lti/launch",
    lti_advantage_enable_nrps=True,
)
models.CourseAllowPIISharingInLTIFlag.objects.create(course_id=COURSE, enabled=True)


def launch_data(name):
    return Lti1p3LaunchData(
        user_id=name.replace(" ", "-"),
        user_role=PEOPLE[name],
        name=name,
        config_id=config.config_id,
        resource_link_id=BLOCK,
        context_id=COURSE,
        context_title="Maths 2027",
    )


def unit(request):
    data = launch_data(request.GET["user"])
    if "choose" in request.GET:
        start = api.get_lti_1p3_launch_start_url(data, deep_link_launch=True)
    else:
        start = api.get_lti_1p3_content_url(data)
    frame = '<iframe name="tool" src="{}" style="width: 100%; height: 95vh; border: 0"></iframe>'
    return HttpResponse(format_html(frame, start))


urlpatterns = [
    path("api/", include("lti_consumer.plugin.urls")),
    path("unit", unit),
    path("gradebook", lambda request: JsonResponse(published)),
]

info = SimpleNamespace(**api.get_lti_1p3_launch_info(launch_data("Teacher T")))
typed = {"issuer": address, "client_id": info.client_id, "deployments": info.deployment_id}
typed |= {"login_url": info.oidc_callback, "token_url": info.token_url, "keys_url": info.keyset_url}
print(json.dumps(typed), flush=True)
server.set_app(get_wsgi_application())
server.serve_forever()
