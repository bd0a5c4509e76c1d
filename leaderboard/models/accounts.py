"""Accounts, which are site-wide, and the secrets that open them."""

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone


class User(AbstractBaseUser):
    email = models.EmailField(unique=True)
    name = models.CharField(max_length=150, blank=True)
    is_active = models.BooleanField(default=True)
    is_owner = models.BooleanField(default=False)
    can_organize = models.BooleanField(default=False)
    created_by = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    objects = BaseUserManager()

    USERNAME_FIELD = "email"
    EMAIL_FIELD = "email"

    class Meta:
        constraints = [models.UniqueConstraint(Lower("email"), name="one_account_an_address")]

    def __str__(self) -> str:
        return self.name or self.email


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=80)
    digest = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=4)  # the token's last characters, to tell it from the others
    created_at = models.DateTimeField(default=timezone.now)


class OneTimeLink(models.Model):
    class Purpose(models.TextChoices):
        SETUP = "setup"  # creates the site's owner
        SIGN_IN = "sign_in"  # sets the password of `user`
        CLAIM = "claim"  # gives `student`, which `user` had then, to whoever opens it

    purpose = models.CharField(max_length=10, choices=Purpose)
    digest = models.CharField(max_length=64, unique=True)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="links")
    student = models.ForeignKey("Student", models.CASCADE, null=True, related_name="links")
    issued_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")  # null: a command
    expires_at = models.DateTimeField()
    used_at = models.DateTimeField(null=True)
