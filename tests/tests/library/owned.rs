//! An application's struct that holds a device, and what works on it.

use std::sync::Arc;

use device_api::Device;
use kiln::{DeviceSpec, Ray, RayQueries, RenderPass, RenderSettings, Renderer};

struct Application {
    device: Arc<dyn Device>,
    renderer: Renderer<'static>,
    queries: RayQueries<'static>,
}

pub fn a_struct_holds_a_device_and_its_users() {
    let scene = kiln::example_scene();
    let mut settings = RenderSettings::default();
    settings.size = [8, 8];
    settings.tracing.samples = 1;
    let device: Arc<dyn Device> = DeviceSpec::Cpu.open(Some(1)).unwrap().into();
    let wanted = kiln::render(&*device, &scene, &settings, &mut ()).unwrap().pictures.remove(0);
    let alive = Arc::downgrade(&device);
    let mut application = Application {
        renderer: Renderer::owning(device.clone(), &scene, &settings, None).unwrap(),
        queries: RayQueries::owning(device.clone(), &scene, None).unwrap(),
        device,
    };

    let film = std::thread::spawn(move || {
        assert!(application.device.mem_stats().bytes > 0);
        let down = Ray::new([0.1, 5.0, 0.75], [0.0, -1.0, 0.0]);
        assert_eq!(application.queries.any_hits(&[down]).unwrap(), [true]);
        assert!(application.renderer.run(&mut ()).unwrap().is_complete());
        application.renderer.film().clone()
    });
    let film = film.join().unwrap();
    assert_eq!(film.picture(RenderPass::Combined).unwrap(), wanted);
    drop(film);
    assert!(alive.upgrade().is_none());
}
