// A plugin for three.js' GLTFLoader that reads MOZ_lightmap: `loader.register(lightmaps)`.
import { SRGBColorSpace } from 'three';

export function lightmaps(parser) {
  return {
    name: 'MOZ_lightmap',
    async extendMaterialParams(index, params) {
      const map = parser.json.materials[index].extensions?.MOZ_lightmap;
      if (!map) return;
      params.lightMapIntensity = map.intensity ?? 1;
      await parser.assignTexture(params, 'lightMap', map, SRGBColorSpace);
    },
  };
}
