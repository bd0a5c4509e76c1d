"""Settings for both ways to run, driven by LADDERBOARD_* variables (see docs/reference/settings.md)."""

from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from csp.constants import NONE, SELF

from leaderboard.settings import data_folder, environment, sign_on, stores

env = environment.Environment()

PACKAGE_DIR = Path(__file__).resolve().parents[1]
DATA_DIR = data_folder.prepare()
_chosen_key = env.parsed("SECRET_KEY", environment.long_secret(50), "", "50 or more random characters")
SECRET_KEY = _chosen_key or data_folder.secret_key(DATA_DIR)
HAS_CHOSEN_KEY = bool(_chosen_key)
DEBUG = False

# The address

SITE_URL: str = env.parsed("URL", environment.origin, "", "like https://board.example.edu, with no path")
SITE_HOST = urlsplit(SITE_URL).hostname
_has_tls = SITE_URL.startswith("https://")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *filter(None, [SITE_HOST])]
CSRF_TRUSTED_ORIGINS = [SITE_URL] if SITE_URL else []
# X-Forwarded-For counts only from these ranges. With none, under TLS, it counts from this machine.
TRUSTED_PROXIES = env.parsed(
    "TRUSTED_PROXIES",
    partial(environment.networks, has_tls=_has_tls),
    [],
    "like 127.0.0.1,10.0.0.0/8, or the word private",
)
# Some hosts end X-Forwarded-For with a public address of their own, and name the visitor in another header.
CLIENT_IP_HEADER: str = env.str("CLIENT_IP_HEADER", default="X-Forwarded-For").strip()

# Transport

SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _has_tls
CSRF_COOKIE_HTTPONLY = True
CSRF_FAILURE_VIEW = "leaderboard.web.posts.expired_forms.expired_form"
SECURE_REFERRER_POLICY = "strict-origin"  # some paths hold a secret
if SECURE_SSL_REDIRECT:
    # No other site in the university's domain can set a cookie with this prefix.
    SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "__Host-sessionid", "__Host-csrftoken"
    SECURE_REDIRECT_EXEMPT = ["^(healthz|readyz|metrics)$"]  # asked from behind the proxy
    SECURE_SSL_HOST = urlsplit(SITE_URL).netloc  # nothing answers at https://127.0.0.1:8000
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    SILENCED_SYSTEM_CHECKS = ["security.W021"]  # browsers' preload list is for a domain's owner to join
MAX_UPLOAD_MB: int = env.number("MAX_UPLOAD_MB", 256, least=1, most=256)  # the reader takes no more
MAX_DATA_MB: int = env.number("MAX_DATA_MB", 10_240, least=1)
SPARE_ROOM_MB: int = env.number("SPARE_ROOM_MB", 100, least=0)

# Linking accounts

PLUS_DOMAINS = [each.strip().lower() for each in env.list("PLUS_DOMAINS", default=[])]  # they ignore +tags
RETENTION_DAYS: int = env.number("RETENTION_DAYS", 90, least=0)

# The application

INSTALLED_APPS = [
    "leaderboard",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django_htmx",
    "drf_spectacular",
]
MIDDLEWARE = [
    "leaderboard.web.client_middleware.ClientMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "leaderboard.runtime.middleware.log_requests",
    "csp.middleware.CSPMiddleware",
    "leaderboard.runtime.middleware.refuse_unknown_address",
    "django.middleware.http.ConditionalGetMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "leaderboard.runtime.middleware.GuardMiddleware",
    "leaderboard.web.middleware.leave_scoring_to_workers",
    "leaderboard.web.middleware.RefusalMiddleware",
]
SESSION_ENGINE = "leaderboard.web.sessions"
ROOT_URLCONF = "leaderboard.urls"
WSGI_APPLICATION = "leaderboard.wsgi.application"

# A wheel carries the templates inside the package; a checkout keeps them beside it.
_TEMPLATE_DIR = PACKAGE_DIR / "templates"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_TEMPLATE_DIR if _TEMPLATE_DIR.is_dir() else PACKAGE_DIR.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["django.contrib.humanize.templatetags.humanize", "leaderboard.web.filters"],
            "libraries": {
                "grading": "leaderboard.web.participant.template_tags",
                "staff": "leaderboard.web.organizer.template_tags",
            },
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "leaderboard.web.forms.Renderer"
MESSAGE_STORAGE = "leaderboard.web.message_storage.MessageStorage"
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # so that no install needs a collectstatic step

USE_TZ = True
USE_I18N = False
TIME_ZONE = env.parsed("TIME_ZONE", environment.zone, "UTC", "a zone's name, like Europe/Berlin")

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [NONE],
        "script-src": [SELF],
        "style-src": [SELF],
        "connect-src": [SELF],
        "form-action": [SELF, *sign_on.form_targets(env)],
        "img-src": [SELF, "data:"],
        "base-uri": [NONE],
        "frame-ancestors": [NONE],
    }
}

# The database and the files

DATABASES: dict[str, Any]
if _server := env.parsed(
    "DATABASE_URL", environment.postgresql, None, "like postgres://USER:PASSWORD@HOST/NAME"
):
    from psycopg import IsolationLevel

    # What is counted after a row lock must include the commit that held it, whatever the server's default.
    _options = {
        "connect_timeout": 5,
        **_server.get("OPTIONS", {}),
        "isolation_level": IsolationLevel.READ_COMMITTED,
    }
    DATABASES = {"default": _server | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True, "OPTIONS": _options}}
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": DATA_DIR / "ladderboard.sqlite3",
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                # IMMEDIATE takes the write lock up front, which stands in for row locks.
                "transaction_mode": "IMMEDIATE",
                "timeout": 20,
                # With WAL a backup blocks no writer. macOS needs fullfsync to reach the disk.
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON",
            },
        }
    }

MIN_FREE_MB: int = env.number("MIN_FREE_MB", 100, least=0)
WARN_FREE_MB: int = env.number("WARN_FREE_MB", MIN_FREE_MB + 2048, least=0)
STORAGES = {
    **stores.configure(env, DATA_DIR),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

# Throttles live in the database and not in Redis, so that uploads are still taken while Redis is down.
# The throttle on plain reads is too hot for that, and counts in each process.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "leaderboard_cache",
        "OPTIONS": {"MAX_ENTRIES": 20_000},
    },
    "process": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "OPTIONS": {"MAX_ENTRIES": 20_000},
    },
}

# The queue

CELERY_BROKER_URL: str = env.parsed(
    "BROKER_URL", environment.redis, "memory://localhost", "like redis://HOST/0"
)
SWEEP_SECONDS: float = env.number("SWEEP_SECONDS", 10, least=0.1, kind=float)
CLAIM_SECONDS: float = env.number("CLAIM_SECONDS", 60, least=1, kind=float)

# Mail

_mail = env.parsed("EMAIL_URL", environment.mail, None, "like smtp+tls://USER:PASSWORD@HOST:587")
HAS_MAIL = bool(_mail)
vars().update(_mail or env.email_url_config("dummymail://"))
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = env.str("EMAIL_FROM", default="")  # domain/core/smtp.py has the default

# Accounts

AUTH_USER_MODEL = "leaderboard.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
ACCOUNT_ADAPTER = "leaderboard.web.accounts.adapter.AccountAdapter"
ACCOUNT_SIGNUP_FORM_CLASS = "leaderboard.web.accounts.signup.SignupForm"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "mandatory" if HAS_MAIL else "none"
# A code is typed where the password was. A link would confirm a squatter's account for whoever clicked it.
ACCOUNT_EMAIL_VERIFICATION_BY_CODE_ENABLED = HAS_MAIL
ACCOUNT_EMAIL_VERIFICATION_SUPPORTS_RESEND = True
ACCOUNT_FORMS = {"reset_password_from_key": "leaderboard.web.accounts.adapter.ResetForm"}
ACCOUNT_REAUTHENTICATION_METHODS = ["password", "mfa"]
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[Ladderboard] "
ACCOUNT_SESSION_REMEMBER = True
# A whole lecture hall shares one address, so only the limits on a single account are tight.
ACCOUNT_RATE_LIMITS = {
    "signup": "600/10m/ip,1500/d/ip",
    "login": None,  # any limit on an address would let one person there lock the others out
    "login_failed": "10/5m/key",
    "reset_password": "300/10m/ip,5/10m/key",
    "reset_password_from_key": "300/10m/ip",
}
MFA_TOTP_ISSUER = "Ladderboard"
MFA_TOTP_TOLERANCE = 1  # a code may be one period of 30 seconds off

# Single sign-on

SOCIALACCOUNT_ADAPTER = "leaderboard.web.accounts.sso.SocialAccountAdapter"
SOCIALACCOUNT_PROVIDERS = sign_on.providers(env)

# The API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "leaderboard.api.authentication.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "leaderboard.api.negotiation.AnyAccept",
    "DEFAULT_THROTTLE_CLASSES": ["leaderboard.api.throttling.RequestThrottle"],
    "DEFAULT_SCHEMA_CLASS": "leaderboard.api.schema.Schema",
    "EXCEPTION_HANDLER": "leaderboard.api.errors.handle",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "ENUM_NAME_OVERRIDES": {"DecisionActionEnum": "leaderboard.models.Decision.Action"},
    "TITLE": "Ladderboard API",
    "DESCRIPTION": "Send `Authorization: Bearer TOKEN`, or `Token TOKEN`. The `Error` schema lists the error codes.",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SCHEMA_PATH_PREFIX": "/api/v1",
}

# Monitoring

METRICS_TOKEN: str = env.parsed(
    "METRICS_TOKEN", environment.long_secret(20), "", "20 or more random characters"
)
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"chosen": {"()": f"leaderboard.runtime.logs.{env.choice('LOG_FORMAT', 'Plain', 'Json')}"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "chosen"}},
    "root": {"handlers": ["console"], "level": env.choice("LOG_LEVEL", "WARNING", "DEBUG", "INFO", "ERROR")},
    # A refusal is ordinary, and so is a port scanner that speaks no HTTP.
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "uvicorn": {"level": "ERROR"},
        "celery": {"level": "WARNING"},  # or two lines for every task
    },
}

env.refuse_misspellings()
