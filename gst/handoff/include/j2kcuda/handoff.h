/* Hands the batches of cudatensorconvert to a framework, and its results to a pipeline, with no copy.
 * For C and C++.
 *
 *   GstSample* sample = gst_app_sink_pull_sample(sink);
 *   DLManagedTensor* tensor = j2kcuda_sample_to_dlpack(sample, stream, &error);
 *   gst_sample_unref(sample);
 *   ... queue work on `stream` that reads tensor->dl_tensor.data ...
 *   tensor->deleter(tensor);
 */
#pragma once

#include <dlpack/dlpack.h>
#include <gst/gst.h>

#pragma GCC visibility push(default)
G_BEGIN_DECLS

typedef struct {
  DLDevice device;
  DLDataType type;
  int64_t shape[4]; /* N, C, H, W or N, H, W, C. */
  gboolean is_nhwc;
  guint count; /* The items that hold a picture; the rest are zeros. */
} J2kCudaBatchInfo;

/* A point of the tensor lies in the picture at (x - pad_left) / scale_x + crop_x, and likewise for y. */
typedef struct {
  const char* source; /* The name of its sink pad. It lives as long as the sample. */
  GstClockTime pts;
  gboolean corrupted;
  int width; /* These six are in full-size pixels. */
  int height;
  int crop_x;
  int crop_y;
  int crop_width;
  int crop_height;
  int pad_left;
  int pad_top;
  double scale_x;
  double scale_y;
} J2kCudaItemInfo;

gboolean j2kcuda_sample_get_batch(GstSample* sample, J2kCudaBatchInfo* info, GError** error);

/* FALSE if the batch has no such picture. */
gboolean j2kcuda_sample_get_item(GstSample* sample, guint index, J2kCudaItemInfo* info);

/* The name of the file that j2ksequencesrc read an item from, which lives as long as the sample, or else
 * NULL. `file_index` gets that file's place in the sequence. */
const char* j2kcuda_sample_get_file(GstSample* sample, guint index, guint64* file_index);

/* For a consumer that will have finished with the tensor when it deletes it. */
#define J2KCUDA_NO_STREAM ((void*)(intptr_t)-1)
/* For work on any streams of the device's primary context. */
#define J2KCUDA_ANY_STREAM ((void*)(intptr_t)-2)

/* The tensor keeps the sample's buffer alive, even past the pipeline's end, until its deleter is called.
 * It is fully written, so any stream may read it at once. `stream` is the consumer's cudaStream_t, in the
 * device's primary context: what is queued on it when the deleter is called ends before the memory is used
 * again. The deleter does not wait for that while the pipeline runs. The stream may be destroyed first, so
 * unless it is a default stream the deleter marks all of the context's work, and must not be called while a
 * CUDA graph is being captured.
 * Returns NULL on failure. */
DLManagedTensor* j2kcuda_sample_to_dlpack(GstSample* sample, void* stream, GError** error);

/* The item's source frame, which the caller must unref. NULL without keep-frames=true. */
GstSample* j2kcuda_sample_get_frame(GstSample* sample, guint index);

typedef struct {
  DLDevice device;
  const char* format; /* GStreamer's name for it, which is static. */
  int width;
  int height;
  int planes;
  int rate_numerator;
  int rate_denominator;
} J2kCudaFrameInfo;

gboolean j2kcuda_frame_get_info(GstSample* frame, J2kCudaFrameInfo* info, GError** error);

#define J2KCUDA_ALL_PLANES (-1)

/* One plane of such a frame, or all, as rows, columns and (if there are several) channels. Planes of
 * different sizes make no one tensor. The tensor may be written to. It is as j2kcuda_sample_to_dlpack's,
 * except that its deleter waits for the stream. */
DLManagedTensor* j2kcuda_frame_to_dlpack(GstSample* frame, int plane, void* stream, GError** error);

/* A running pipeline with an appsink at its end, for languages without GStreamer bindings. One thread at
 * a time may use it. */
typedef struct J2kCudaReader J2kCudaReader;

typedef enum {
  J2KCUDA_READ_SAMPLE,
  J2KCUDA_READ_NOTHING_YET,
  J2KCUDA_READ_END,
  J2KCUDA_READ_WARNING, /* Both set the error; after a warning reading goes on. */
  J2KCUDA_READ_ERROR
} J2kCudaReadResult;

/* `description` is as for gst-launch-1.0, with one source pad left unlinked, or with an appsink of its own.
 * Returns NULL on failure. */
J2kCudaReader* j2kcuda_reader_open(const char* description, GError** error);

/* The caller must unref the sample. Those made before an error come before it, unless the error is
 * that a file of a sequence is empty. */
J2kCudaReadResult j2kcuda_reader_next(J2kCudaReader* reader, GstClockTime timeout, GstSample** sample,
                                      GError** error);

void j2kcuda_reader_close(J2kCudaReader* reader);

/* A running pipeline that is given arrays as video frames. One thread at a time may use it. */
typedef struct J2kCudaWriter J2kCudaWriter;

/* `release` is called with `owner`, on any thread, once nothing reads the tensor any more. */
typedef struct {
  const DLTensor* tensor;
  GDestroyNotify release;
  gpointer owner;
} J2kCudaArray;

typedef enum {
  J2KCUDA_WRITE_READY,
  J2KCUDA_WRITE_NOTHING_YET,
  J2KCUDA_WRITE_END,
  J2KCUDA_WRITE_WARNING, /* Both set the error; after a warning writing goes on. */
  J2KCUDA_WRITE_ERROR
} J2kCudaWriteResult;

/* `description` is as for gst-launch-1.0, from the element that takes the frames to the sink. Returns NULL on
 * failure. */
J2kCudaWriter* j2kcuda_writer_open(const char* description, GError** error);

/* Waits until there is room for a frame, or after j2kcuda_writer_end until the pipeline has finished. */
J2kCudaWriteResult j2kcuda_writer_wait(J2kCudaWriter* writer, GstClockTime timeout, GError** error);

/* Queues one frame: an array of rows, columns and perhaps channels, or one for each plane. It takes the
 * arrays even if it fails, and they must not change until they are released. They are read once the work now
 * queued on `stream` has ended. `caps` are video/x-raw with any fields but the size, or NULL. A `pts` of
 * GST_CLOCK_TIME_NONE follows the frame before. */
gboolean j2kcuda_writer_push(J2kCudaWriter* writer, const J2kCudaArray* arrays, guint count, const char* caps,
                             GstClockTime pts, void* stream, GError** error);

/* Ends the stream. Files are complete when j2kcuda_writer_wait has then given J2KCUDA_WRITE_END. */
void j2kcuda_writer_end(J2kCudaWriter* writer);

void j2kcuda_writer_close(J2kCudaWriter* writer);

G_END_DECLS
#pragma GCC visibility pop
