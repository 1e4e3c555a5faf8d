//! A session as one file, or as module files.

use std::io;

use tokio::io::{AsyncWrite, AsyncWriteExt};
use tonic::Streaming;

use crate::{
    Client, Error,
    proto::{
        ExportSessionRequest, ExportSessionResponse, ImportSessionRequest, Session,
        session_service_client::SessionServiceClient,
    },
};

const PIECE_BYTES: usize = 1 << 20;

impl Client {
    /// Writes a session's export to a file. After a failure, what was written is not whole.
    pub async fn export_session(
        &self,
        request: ExportSessionRequest,
        mut file: impl AsyncWrite + Unpin,
    ) -> Result<(), Error> {
        let mut pieces = self.export(request).await?;
        while let Some(piece) = pieces.message().await? {
            file.write_all(&piece.data).await.map_err(Error::Unwritable)?;
        }
        file.flush().await.map_err(Error::Unwritable)
    }

    /// Gives each piece of a session's module files to `take`, with its file's name.
    pub async fn export_modules(
        &self,
        request: ExportSessionRequest,
        mut take: impl FnMut(&str, &[u8]) -> io::Result<()>,
    ) -> Result<(), Error> {
        let request = ExportSessionRequest { modules: true, ..request };
        let mut pieces = self.export(request).await?;
        while let Some(piece) = pieces.message().await? {
            take(&piece.file, &piece.data).map_err(Error::Unwritable)?;
        }
        Ok(())
    }

    /// Makes a session of the export in the request's `data`, which may have any size.
    pub async fn import_session(&self, request: ImportSessionRequest) -> Result<Session, Error> {
        self.import_files(vec![request]).await
    }

    /// The same for a set of module files, each whole in a request that names it.
    pub async fn import_files(&self, files: Vec<ImportSessionRequest>) -> Result<Session, Error> {
        let transport = self.transport_to(files.first().map_or("", |first| &first.name));
        let pieces = tokio_stream::iter(files.into_iter().flat_map(in_pieces));
        let reply = SessionServiceClient::new(transport).import_session(pieces).await?;
        Ok(reply.into_inner().session.unwrap_or_default())
    }

    async fn export(&self, request: ExportSessionRequest) -> Result<Streaming<ExportSessionResponse>, Error> {
        Ok(SessionServiceClient::new(self.transport_to(&request.session)).export_session(request).await?.into_inner())
    }
}

fn in_pieces(mut request: ImportSessionRequest) -> impl Iterator<Item = ImportSessionRequest> + Send {
    let file = std::mem::take(&mut request.data);
    let rest = (0..file.len()).step_by(PIECE_BYTES).map(move |start| ImportSessionRequest {
        data: file[start..file.len().min(start + PIECE_BYTES)].to_vec(),
        ..Default::default()
    });
    [request].into_iter().chain(rest)
}
