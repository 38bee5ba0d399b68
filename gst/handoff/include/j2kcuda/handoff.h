/* Hands the batches of cudatensorconvert to a framework, with no copy. For C and C++.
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

/* For a consumer that will have finished with the tensor when it deletes it. */
#define J2KCUDA_NO_STREAM ((void*)(intptr_t)-1)

/* The tensor keeps the sample's buffer alive, even past the pipeline's end, until its deleter is called.
 * It is fully written, so any stream may read it at once. `stream` is the consumer's cudaStream_t, in the
 * device's primary context, and must outlive the tensor: what is queued on it when the deleter is called
 * ends before the memory is used again. The deleter does not wait for that while the pipeline runs.
 * Returns NULL on failure. */
DLManagedTensor* j2kcuda_sample_to_dlpack(GstSample* sample, void* stream, GError** error);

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

G_END_DECLS
#pragma GCC visibility pop
