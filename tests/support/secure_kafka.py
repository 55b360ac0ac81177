"""One Apache Kafka with a listener for each way of securing it, and the files that clients need."""

import base64
import json
import time

import trustme
from cryptography.hazmat.primitives import serialization

from tests.servers.process import HOST

USER, PASSWORD, KEY_PASSWORD = "monitor", "correct-horse", "battery-staple"
_MODULES = "org.apache.kafka.common.security"
_LOGINS = {
    "plain": f'{_MODULES}.plain.PlainLoginModule required user_{USER}="{PASSWORD}";',
    "scram-sha-256": f"{_MODULES}.scram.ScramLoginModule required;",
    "scram-sha-512": f"{_MODULES}.scram.ScramLoginModule required;",
    # The broker's own validator of unsigned tokens, which checks their subject and expiry.
    "oauthbearer": f"{_MODULES}.oauthbearer.OAuthBearerLoginModule required "
    'unsecuredLoginStringClaim_sub="broker";',
}


def token(lifetime=3600):
    now = int(time.time())
    parts = ({"alg": "none"}, {"sub": USER, "iat": now - 7200, "exp": now + lifetime})
    encoded = (base64.urlsafe_b64encode(json.dumps(part).encode()).rstrip(b"=") for part in parts)
    return b".".join(encoded).decode() + "."


def broker_options(files):
    """Writes the certificates into the folder `files`, and gives the options of `new_kafka`."""
    authority, stranger = trustme.CA(), trustme.CA()
    broker, client = authority.issue_cert(HOST), authority.issue_cert("client.test")
    encrypted = serialization.BestAvailableEncryption(KEY_PASSWORD.encode())
    contents = {
        "ca.pem": authority.cert_pem.bytes(),
        "other-ca.pem": stranger.cert_pem.bytes(),
        "broker.pem": _key(broker, serialization.NoEncryption())
        + broker.cert_chain_pems[0].bytes(),
        "client.crt": client.cert_chain_pems[0].bytes(),
        "client.key": _key(client, encrypted),
        "stranger.pem": stranger.issue_cert("client.test").private_key_and_cert_chain_pem.bytes(),
        "token": f"{token()}\n".encode(),
        "expired-token": token(-3600).encode(),
    }
    for name, content in contents.items():
        (files / name).write_bytes(content)
    properties = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": files / "broker.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": files / "ca.pem",
        "listener.name.mtls.ssl.client.auth": "required",
        "listener.name.sasl.sasl.enabled.mechanisms": ",".join(_LOGINS).upper(),
        **{f"listener.name.sasl.{name}.sasl.jaas.config": jaas for name, jaas in _LOGINS.items()},
        "listener.name.clear.sasl.enabled.mechanisms": "PLAIN",
        "listener.name.clear.plain.sasl.jaas.config": _LOGINS["plain"],
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "allow.everyone.if.no.acl.found": "true",
        "super.users": "User:ANONYMOUS",
    }
    return {
        "properties": properties,
        "listeners": {
            "TLS": "SSL",
            "MTLS": "SSL",
            "SASL": "SASL_SSL",
            "CLEAR": "SASL_PLAINTEXT",
            "LOST": "PLAINTEXT",
        },
        "format_arguments": [
            f"--add-scram=SCRAM-SHA-{bits}=[name={USER},password={PASSWORD}]" for bits in (256, 512)
        ],
    }


def _key(certificate, encryption):
    key = serialization.load_pem_private_key(certificate.private_key_pem.bytes(), None)
    pem, pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    return key.private_bytes(pem, pkcs8, encryption)
