use std::net::Ipv4Addr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;
use portcullis_core::net::{GuardedClient, Resolve};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{ServerConfig, crypto};

/// An HTTPS server on loopback, named `client.test`, that gives one answer to every request.
pub struct Publisher {
    /// Of the document, and so the client's id.
    pub url: String,
    certificate: CertificateDer<'static>,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    /// Without one, requests are left waiting.
    answer: Mutex<Option<String>>,
    connections: AtomicUsize,
}

/// Knows `client.test` and no other name.
struct TestResolver;

impl Resolve for TestResolver {
    fn resolve(&self, name: String) -> BoxFuture<'static, std::io::Result<Vec<std::net::IpAddr>>> {
        let found = (name == "client.test").then(|| vec![Ipv4Addr::LOCALHOST.into()]);
        Box::pin(async { found.ok_or_else(|| std::io::ErrorKind::NotFound.into()) })
    }
}

impl Publisher {
    pub async fn start() -> Self {
        let names = ["client.test".into(), "127.0.0.1".into()];
        let identity = rcgen::generate_simple_self_signed(names).unwrap();
        let certificate = identity.cert.der().clone();
        let key = PrivateKeyDer::Pkcs8(identity.signing_key.serialize_der().into());
        let tls = ServerConfig::builder_with_provider(crypto::aws_lc_rs::default_provider().into());
        let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let tls = tls.with_single_cert(vec![certificate.clone()], key).unwrap();
        let acceptor = TlsAcceptor::from(Arc::new(tls));

        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("https://client.test:{}/app.json", listener.local_addr().unwrap().port());
        let publisher = Self { url, certificate, state: Arc::default() };
        let state = publisher.state.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                state.connections.fetch_add(1, Ordering::SeqCst);
                let answer = state.answer.lock().unwrap().clone();
                tokio::spawn(respond(acceptor.clone(), stream, answer));
            }
        });
        publisher
    }

    /// `head` is the status and any headers, such as `302 Found\r\nlocation: /`.
    pub fn answer(&self, head: &str, body: &str) {
        let answer = format!("HTTP/1.1 {head}\r\ncontent-length: {}\r\n\r\n{body}", body.len());
        *self.state.answer.lock().unwrap() = Some(answer);
    }

    pub fn connections(&self) -> usize {
        self.state.connections.load(Ordering::SeqCst)
    }

    /// A client that trusts this server's certificate and can find no other host.
    pub fn guarded_client(&self, allow_loopback: bool) -> GuardedClient {
        let certificate = reqwest::Certificate::from_der(&self.certificate).unwrap();
        let builder = reqwest::Client::builder().tls_certs_only([certificate]);
        GuardedClient::new(builder, TestResolver, allow_loopback).unwrap()
    }
}

async fn respond(tls: TlsAcceptor, tcp: TcpStream, answer: Option<String>) -> std::io::Result<()> {
    let mut stream = BufReader::new(tls.accept(tcp).await?);
    while stream.read_line(&mut String::new()).await? > "\r\n".len() {}
    let Some(answer) = answer else { return std::future::pending().await };
    stream.write_all(answer.as_bytes()).await?;
    stream.shutdown().await
}
