"""A seeded export of Entra ID sign-ins: 50 columns, eight of them nested, in each form that users bring."""

from collections.abc import Callable
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from data import AGENTS, FIRST_NAMES, LAST_NAMES, Draws, joined

FILES = {
    "CSV": "signins.csv",
    "JSON lines": "signins.jsonl",
    "JSON array": "signins.json",
    "gzip": "signins.jsonl.gz",
    "Parquet": "signins.parquet",
}
# Each lies in three rows: in a unique string, in one that repeats, and inside a bag.
RARE_NOTE, RARE_AGENT, RARE_DEVICE = "mimikatz", "sqlmap/1.8", "WKS-ROGUE77"

APPS = [f"{maker} {product}" for maker in ("Microsoft", "Office 365", "Contoso") for product in range(40)]
COUNTRIES = ["US", "DE", "GB", "FR", "IN", "BR", "JP", "CN", "NO", "ES", "TR", "NG"]
SYSTEMS = ["Windows 11", "Windows 10", "MacOs", "iOS 18", "Android", "Linux"]
BROWSERS = [f"{name} {version}.0" for name in ("Edge", "Chrome", "Safari") for version in range(110, 130)]
ERRORS = [0, 50126, 50074, 50053, 50076, 53003, 70044]
REASONS = ["Other.", "Invalid username or password.", "Strong authentication is required.", "Account locked."]
POLICIES = [
    f"{rule} for {who}" for rule in ("Require MFA", "Block legacy") for who in ("admins", "guests", "all")
]
CONTROLS = [[], ["Mfa"], ["Block"], ["Mfa", "RequireCompliantDevice"]]
RISKS = [[], ["unfamiliarFeatures"], ["anonymizedIPAddress"], ["unlikelyTravel", "unfamiliarFeatures"]]
WORDS = {
    "OperationName": ["Sign-in activity"],
    "Category": ["SignInLogs", "NonInteractiveUserSignInLogs"],
    "ResultSignature": ["SUCCESS", "FAILURE"],
    "SourceSystem": ["Azure AD"],
    "ClientAppUsed": ["Browser", "Mobile Apps and Desktop clients", "Exchange ActiveSync", "IMAP4"],
    "ConditionalAccessStatus": ["success", "notApplied", "failure"],
    "AuthenticationRequirement": ["singleFactorAuthentication", "multiFactorAuthentication"],
    "AuthenticationProtocol": ["none", "oAuth2", "deviceCode"],
    "RiskDetail": ["none", "hidden", "adminConfirmedSigninSafe"],
    "RiskLevelAggregated": ["none", "low", "medium", "high"],
    "RiskLevelDuringSignIn": ["none", "low", "medium", "high"],
    "RiskState": ["none", "atRisk", "remediated"],
    "TokenIssuerType": ["AzureAD", "ADFederationServices"],
    "UserType": ["Member", "Guest"],
    "CrossTenantAccessType": ["none", "b2bCollaboration"],
    "SignInIdentifierType": ["userPrincipalName", "proxyAddress"],
}


def table(rows: int, seed: int = 1) -> pa.Table:
    draws = Draws(rows, seed)
    random, pick = draws.random, draws.pick

    def guids(count: int) -> pa.Array:
        return pc.binary_join_element_wise(
            *map(Draws(count, random.integers(10**9)).hexadecimal, (8, 4, 4, 4, 12)), "-"
        )

    def skewed(count: int, skew: float, size: int = rows) -> np.ndarray:
        weights = np.arange(1, count + 1) ** -float(skew)
        return random.choice(count, size, p=weights / weights.sum())

    def among(values: list, skew: float, size: int = rows) -> pa.Array:
        return pa.array(values).take(skewed(len(values), skew, size))

    def planted(texts: pa.Array, text: str) -> pa.Array:
        return pc.if_else(np.isin(np.arange(rows), random.choice(rows, 3, replace=False)), text, texts)

    def lists(most: int, items: Callable) -> pa.Array:
        counts = random.integers(0, most + 1, rows)
        owners = np.repeat(np.arange(rows), counts)
        return pa.ListArray.from_arrays(np.append(0, counts.cumsum()), bags(**items(owners)))

    def bags(**fields: object) -> pa.Array:
        return pa.StructArray.from_arrays(list(fields.values()), list(fields))

    def policies(owners: np.ndarray) -> dict:
        policy = skewed(len(POLICIES), 0.3, len(owners))
        return {
            "id": guids(len(POLICIES)).take(policy),
            "displayName": pa.array(POLICIES).take(policy),
            "enforcedGrantControls": pa.array(CONTROLS).take(policy % len(CONTROLS)),
            "result": among(["notApplied", "success", "notEnabled", "failure"], 1.3, len(owners)),
        }

    def steps(owners: np.ndarray) -> dict:
        return {
            "stepId": guids(len(owners)),
            "authenticationMethod": among(
                ["Password", "Mobile app", "Text message", "FIDO2"], 1, len(owners)
            ),
            "succeeded": random.random(len(owners)) < 0.9,
            "latencyMs": random.integers(5, 4000, len(owners)),
        }

    people = [f"{a}.{b}{n}" for n in range(80) for a in FIRST_NAMES.split() for b in LAST_NAMES.split()]
    user, app, error = skewed(len(people), 0.6), skewed(len(APPS), 1.1), skewed(len(ERRORS), 2.5)
    device = 2 * user + (random.random(rows) < 0.3)
    city = np.where(random.random(rows) < 0.9, user % 600, random.integers(0, 600, rows))
    name, country = pa.array(people).take(user), pa.array(COUNTRIES).take(city % 40 % len(COUNTRIES))
    time = np.datetime64("2026-03-01", "us") + np.sort(random.integers(0, 30 * 86_400 * 10**6, rows))
    code, reason = np.array(ERRORS)[error], pa.array(REASONS).take(error % len(REASONS))
    return pa.table(
        {
            "TimeGenerated": time,
            "CreatedDateTime": time - random.integers(0, 10**8, rows),
            "Id": guids(rows),
            "CorrelationId": guids(rows),
            "OriginalRequestId": guids(rows),
            "UniqueTokenIdentifier": joined(draws.hexadecimal(11), draws.hexadecimal(11)),
            "TenantId": guids(1).take(0 * user),
            "HomeTenantId": guids(5).take(user % 5),
            "UserPrincipalName": joined(name, "@contoso.com"),
            "UserDisplayName": pc.utf8_title(pc.replace_substring(name, ".", " ")),
            "UserId": guids(len(people)).take(user),
            "AppDisplayName": pa.array(APPS).take(app),
            "AppId": guids(len(APPS)).take(app),
            "ResourceDisplayName": among(APPS[:25], 1),
            "IPAddress": joined("198.", pa.array(city % 250).cast("string"), ".", draws.number(40), ".17"),
            "AutonomousSystemNumber": 1000 + city * 7,
            "Location": country,
            "UserAgent": planted(pick(AGENTS, skew=1), RARE_AGENT),
            "ResultType": code,
            "ResultDescription": reason,
            "DurationMs": random.integers(0, 3000, rows),
            "ProcessingTimeInMilliseconds": random.lognormal(5, 1, rows).astype("int64"),
            "RiskScore": random.beta(1, 12, rows).round(4),
            "IsInteractive": random.random(rows) < 0.6,
            "FlaggedForReview": random.random(rows) < 0.01,
            "Notes": planted(
                joined("session ", draws.hexadecimal(8), " renewed after ", draws.number(9000), " s"),
                f"ticket seen by {RARE_NOTE} scan",
            ),
            **{column: pick(words, skew=2) for column, words in WORDS.items()},
            "Status": bags(errorCode=code, failureReason=reason),
            "DeviceDetail": bags(
                deviceId=guids(2 * len(people)).take(device),
                displayName=planted(joined("WKS-", pa.array(device).cast("string")), RARE_DEVICE),
                operatingSystem=pa.array(SYSTEMS).take(device % 11 % len(SYSTEMS)),
                browser=pick(BROWSERS, skew=0.8),
                isCompliant=device % 7 > 0,
                trustType=pa.array(["Azure AD joined", "Hybrid", "Registered"]).take(device % 3),
            ),
            "LocationDetails": bags(
                city=joined("City ", pa.array(city).cast("string")),
                countryOrRegion=country,
                geoCoordinates=bags(
                    latitude=(city / 10 + random.random(rows)).round(5),
                    longitude=(city / 5 - 60 + random.random(rows)).round(5),
                ),
            ),
            "MfaDetail": bags(
                authMethod=pick(["PhoneAppNotification", "OneWaySMS"], skew=2), attempts=user % 3
            ),
            "ConditionalAccessPolicies": lists(5, policies),
            "AuthenticationDetails": lists(2, steps),
            "RiskEventTypes": among(RISKS, 3),
            "NetworkNames": among([[], ["HQ"], ["HQ", "VPN"], ["Branch"]], 1),
        }
    )


def write(folder: Path, rows: int, seed: int = 1) -> None:
    """Writes each of `FILES`. In the CSV, as in the portal's, a nested value is JSON text."""
    signins = table(rows, seed)
    nested = [field.name for field in signins.schema if pa.types.is_nested(field.type)]
    as_text = ", ".join(f"to_json({name}) AS {name}" for name in nested)
    connection = duckdb.connect()
    connection.register("signins", signins)
    for form, columns, options in (
        ("CSV", f"* REPLACE ({as_text})", "FORMAT csv"),
        ("JSON lines", "*", "FORMAT json"),
        ("JSON array", "*", "FORMAT json, ARRAY true"),
        ("gzip", "*", "FORMAT json, COMPRESSION gzip"),
        ("Parquet", "*", "FORMAT parquet"),
    ):
        connection.sql(f"COPY (SELECT {columns} FROM signins) TO '{folder / FILES[form]}' ({options})")
