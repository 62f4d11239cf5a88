"""The exceptions that only a Bowline client raises."""

from __future__ import annotations

from ..errors import ApiError


class UntrustedServerError(ApiError):
    """The manifest, a document or the stored pin failed verification."""

    code = "untrusted-server"


class ConsentRequiredError(ApiError):
    """The server differs from its pin, and `consent` did not accept that. `data` is the `PinChange`."""

    code = "consent-required"


class InvalidReceiptError(ApiError):
    """The receipt is missing, or does not cover this call and result. The call may have taken effect."""

    code = "invalid-receipt"


class SignInError(ApiError):
    """The issuer gave no usable access token."""

    code = "sign-in-failed"
    oauth_error: str | None = None
    """The issuer's error code, such as `access_denied`."""


class UnsupportedError(ApiError):
    """The server lacks what the call needs: `unsupported-version`, `dry-run-unsupported` or `not-found`."""

    def __init__(self, operation: str, hint: str, code: str = "not-found") -> None:
        super().__init__(operation, hint)
        self.code = code
