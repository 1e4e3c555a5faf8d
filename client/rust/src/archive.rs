//! A session as one file.

use tokio::io::{AsyncWrite, AsyncWriteExt};

use crate::{
    Client, Error,
    proto::{ExportSessionRequest, ImportSessionRequest, Session, session_service_client::SessionServiceClient},
};

const PIECE_BYTES: usize = 1 << 20;

impl Client {
    /// Writes a session's export to a file. After a failure, what was written is not whole.
    pub async fn export_session(
        &self,
        request: ExportSessionRequest,
        mut file: impl AsyncWrite + Unpin,
    ) -> Result<(), Error> {
        let mut pieces = SessionServiceClient::new(self.transport()).export_session(request).await?.into_inner();
        while let Some(piece) = pieces.message().await? {
            file.write_all(&piece.data).await.map_err(Error::Unwritable)?;
        }
        file.flush().await.map_err(Error::Unwritable)
    }

    /// Makes a session of the export in the request's `data`, which may have any size.
    pub async fn import_session(&self, mut request: ImportSessionRequest) -> Result<Session, Error> {
        let file = std::mem::take(&mut request.data);
        let rest = (0..file.len()).step_by(PIECE_BYTES).map(move |start| ImportSessionRequest {
            data: file[start..file.len().min(start + PIECE_BYTES)].to_vec(),
            ..Default::default()
        });
        let pieces = tokio_stream::iter([request].into_iter().chain(rest));
        let reply = SessionServiceClient::new(self.transport()).import_session(pieces).await?;
        Ok(reply.into_inner().session.unwrap_or_default())
    }
}
