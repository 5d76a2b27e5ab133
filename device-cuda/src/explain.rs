//! CUDA's words for the errors whose own text suits any backend.

use device_api::Error;

/// The message for an error of a CUDA device, with CUDA's names and remedies where it has any.
///
/// ```
/// let message = device_cuda::explain(&device_api::Error::NoDevice);
/// assert!(message.contains("CUDA_VISIBLE_DEVICES"));
/// ```
pub fn explain(error: &Error) -> String {
    match error {
        Error::NoDevice => {
            "the CUDA driver found no device; check nvidia-smi and CUDA_VISIBLE_DEVICES".into()
        }
        Error::BadIndex { index, count } => {
            format!("there is no CUDA device {index}: the driver lists {count}, numbered from 0")
        }
        Error::DriverTooOld { found, needed } => format!(
            "the CUDA driver is too old: it offers CUDA {found} and {needed} is needed; update it"
        ),
        other => other.to_string(),
    }
}
