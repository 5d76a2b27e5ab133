//! A headless Vulkan program exports memory, Kiln converts a film into it, and Vulkan reads the pixels.
//!
//! It shows as ignored without a GPU or without Vulkan's loader.

use std::os::fd::{FromRawFd, OwnedFd};

use ash::{Entry, khr, vk};
use device_api::Device;
use device_cuda::CudaDevice;
use kiln::{Display, PixelFormat, RenderPass, RenderSettings, Renderer};
use libtest_mimic::Arguments;

const SIZE: [u32; 2] = [320, 180];
const HANDLE: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;

fn main() -> std::process::ExitCode {
    // SAFETY: the library is the system's Vulkan loader.
    let entry = unsafe { Entry::load() }.ok();
    let trial = |(index, gpu): (u32, tests::TestDevice)| {
        let entry = entry.clone();
        let has_loader = entry.is_some();
        let trial = gpu.trial("a_film_goes_straight_into_vulkans_memory", move |_| {
            show_film(&entry.expect("Vulkan's loader"), &CudaDevice::new(index).unwrap());
        });
        if has_loader { trial } else { trial.with_ignored_flag(true) }
    };
    libtest_mimic::run(&Arguments::from_args(), (0..).zip(tests::gpus()).map(trial).collect())
        .exit_code()
}

fn show_film(entry: &Entry, cuda: &CudaDevice) {
    let vulkan = Vulkan::on(entry, cuda.uuid().unwrap());
    let mut settings = RenderSettings::default();
    settings.size = SIZE;
    settings.tracing.samples = 2;
    let mut renderer = Renderer::new(cuda, &kiln::example_scene(), &settings).unwrap();
    let formats = [(PixelFormat::BYTE, false), (PixelFormat::HALF, true)];
    for (format, is_dedicated) in formats {
        let bytes = u64::from(SIZE[0] * SIZE[1] * format.words() * 4);
        let shared = vulkan.buffer(bytes, Some(is_dedicated));
        let own_bytes = cuda.mem_stats().bytes;
        // SAFETY: the memory is as described, and Vulkan reads it only after Kiln has written it.
        let pixels = unsafe {
            cuda.buffer_from_vulkan("shown", vulkan.export(&shared), shared.allocated, is_dedicated)
        };
        let pixels = pixels.unwrap();
        assert_eq!(cuda.mem_stats().bytes, own_bytes);
        for _ in 0..2 {
            renderer.add_samples(1).unwrap();
            assert!(renderer.run(&mut ()).unwrap().is_complete());
            let (film, display) = (renderer.film(), Display::default());
            film.pixels_into(RenderPass::Combined, format, Some(&display), &pixels).unwrap();
            let wanted = film.pixels(RenderPass::Combined, format, Some(&display)).unwrap();
            assert!(vulkan.read(&shared, bytes) == wanted);
        }
    }
}

/// A device with a queue of its first family. The process's end frees what it makes.
struct Vulkan {
    instance: ash::Instance,
    physical: vk::PhysicalDevice,
    device: ash::Device,
}

struct Allocation {
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    allocated: u64,
}

impl Vulkan {
    fn on(entry: &Entry, uuid: [u8; 16]) -> Self {
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let extensions = [khr::external_memory_fd::NAME.as_ptr()];
        // SAFETY: every structure outlives the call that reads it.
        unsafe {
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = entry.create_instance(&info, None).unwrap();
            let is_kilns = |&physical: &vk::PhysicalDevice| {
                let mut ids = vk::PhysicalDeviceIDProperties::default();
                let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut ids);
                instance.get_physical_device_properties2(physical, &mut all);
                ids.device_uuid == uuid
            };
            let physical =
                instance.enumerate_physical_devices().unwrap().into_iter().find(is_kilns);
            let physical = physical.expect("Vulkan lists the GPU");
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&extensions);
            let device = instance.create_device(physical, &info, None).unwrap();
            Self { instance, physical, device }
        }
    }

    /// A buffer on the GPU that can be exported, dedicated or not, or else one that the host can map.
    fn buffer(&self, bytes: u64, exported: Option<bool>) -> Allocation {
        use vk::{BufferUsageFlags as Usage, MemoryPropertyFlags as Flags};
        let handles = exported.map_or_else(Default::default, |_| HANDLE);
        let mapped = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
        let flags = exported.map_or(mapped, |_| Flags::DEVICE_LOCAL);
        let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(handles);
        let info = vk::BufferCreateInfo::default()
            .size(bytes)
            .usage(Usage::TRANSFER_SRC | Usage::TRANSFER_DST)
            .push_next(&mut external);
        // SAFETY: every structure outlives the call that reads it, and the memory suits the buffer.
        unsafe {
            let buffer = self.device.create_buffer(&info, None).unwrap();
            let needs = self.device.get_buffer_memory_requirements(buffer);
            let types = self.instance.get_physical_device_memory_properties(self.physical);
            let suits = |&index: &u32| {
                needs.memory_type_bits >> index & 1 == 1
                    && types.memory_types[index as usize].property_flags.contains(flags)
            };
            let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(handles);
            let mut dedicated = vk::MemoryDedicatedAllocateInfo::default();
            if exported == Some(true) {
                dedicated.buffer = buffer;
            }
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index((0..types.memory_type_count).find(suits).unwrap())
                .push_next(&mut export)
                .push_next(&mut dedicated);
            let memory = self.device.allocate_memory(&info, None).unwrap();
            self.device.bind_buffer_memory(buffer, memory, 0).unwrap();
            Allocation { buffer, memory, allocated: needs.size }
        }
    }

    fn export(&self, allocation: &Allocation) -> OwnedFd {
        let exporter = khr::external_memory_fd::Device::new(&self.instance, &self.device);
        let info = vk::MemoryGetFdInfoKHR::default().memory(allocation.memory).handle_type(HANDLE);
        // SAFETY: the memory was allocated for export, and each call gives a new descriptor.
        unsafe { OwnedFd::from_raw_fd(exporter.get_memory_fd(&info).unwrap()) }
    }

    /// Copies a buffer with Vulkan's own queue, as a program would into the image that it shows.
    fn read(&self, from: &Allocation, bytes: u64) -> Vec<u8> {
        let (device, to) = (&self.device, self.buffer(bytes, None));
        // SAFETY: both buffers have those bytes, and the host reads them after the queue is idle.
        unsafe {
            let pool = device.create_command_pool(&Default::default(), None).unwrap();
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool);
            let commands = device.allocate_command_buffers(&info.command_buffer_count(1)).unwrap();
            device.begin_command_buffer(commands[0], &Default::default()).unwrap();
            let whole = vk::BufferCopy::default().size(bytes);
            device.cmd_copy_buffer(commands[0], from.buffer, to.buffer, &[whole]);
            device.end_command_buffer(commands[0]).unwrap();
            let queue = device.get_device_queue(0, 0);
            let submit = vk::SubmitInfo::default().command_buffers(&commands);
            device.queue_submit(queue, &[submit], vk::Fence::null()).unwrap();
            device.queue_wait_idle(queue).unwrap();
            let mapped = device.map_memory(to.memory, 0, bytes, Default::default()).unwrap();
            std::slice::from_raw_parts(mapped.cast(), bytes as usize).to_vec()
        }
    }
}
