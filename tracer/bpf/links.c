#include "bpf/links.h"

#include <inttypes.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { UPROBE_MULTI_RETURN = 1 };

/* The part of union bpf_attr that BPF_LINK_CREATE reads for this attach type. */
struct multi_link_request {
	uint32_t program_fd;
	uint32_t target_fd;
	uint32_t attach_type;
	uint32_t flags;
	uint64_t path;
	uint64_t offsets;
	uint64_t counter_offsets;
	uint64_t cookies;
	uint32_t count;
	uint32_t probe_flags;
	uint32_t pid;
	uint32_t padding;
};

static char *file_path(const struct attachment *attachment)
{
	return xasprintf("/proc/self/fd/%d", attachment->file_fd);
}

static bool is_uretprobe(const struct probe *probe)
{
	return probe->rule.roles & ROLE_URETPROBE;
}

static struct error *attach_multi(struct links *links, const struct bpf_program *program,
				  const struct attachment *attachment, bool uretprobes)
{
	const struct plan *plan = attachment->plan;
	AUTO_FREE char *path = file_path(attachment);
	AUTO_VECTOR u64_vector offsets = { 0 };
	AUTO_VECTOR u64_vector cookies = { 0 };

	for (size_t i = 0; i < plan->probes.count; i++) {
		if (is_uretprobe(&plan->probes.items[i]) != uretprobes)
			continue;
		vector_push(&offsets, plan->probes.items[i].file_offset);
		vector_push(&cookies, i);
	}
	if (!offsets.count)
		return NULL;

	struct multi_link_request request = {
		.program_fd = (uint32_t)bpf_program__fd(program),
		.attach_type = ATTACH_TYPE_UPROBE_MULTI,
		.path = (uintptr_t)path,
		.offsets = (uintptr_t)offsets.items,
		.cookies = (uintptr_t)cookies.items,
		.count = (uint32_t)offsets.count,
		.probe_flags = uretprobes ? UPROBE_MULTI_RETURN : 0,
		.pid = (uint32_t)attachment->process->pid,
	};
	int fd = (int)syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request));

	if (fd < 0)
		return error_errno("cannot create a uprobe_multi link");
	vector_push(&links->multi_fds, fd);
	return NULL;
}

struct error *links_attach_multi(struct links *links, const struct bpf_program *program,
				 const struct attachment *attachment)
{
	TRY(attach_multi(links, program, attachment, false));
	return attach_multi(links, program, attachment, true);
}

struct error *links_attach_each(struct links *links, const struct bpf_program *program,
				const struct attachment *attachment)
{
	const struct plan *plan = attachment->plan;
	AUTO_FREE char *path = file_path(attachment);

	for (size_t i = 0; i < plan->probes.count; i++) {
		const struct probe *probe = &plan->probes.items[i];
		struct bpf_uprobe_opts options = { .sz = sizeof(options),
						   .bpf_cookie = i,
						   .retprobe = is_uretprobe(probe) };
		struct bpf_link *link = bpf_program__attach_uprobe_opts(
			program, attachment->process->pid, path, probe->file_offset, &options);

		if (!link)
			return error_errno("cannot attach a uprobe at 0x%" PRIx64, probe->rule.va);
		vector_push(&links->perf_links, link);
	}
	return NULL;
}

void links_close(struct links *links)
{
	vector_for_each(fd, &links->multi_fds)
		close(*fd);
	vector_for_each(link, &links->perf_links)
		bpf_link__destroy(*link);
	vector_deinit(&links->multi_fds);
	vector_deinit(&links->perf_links);
}
