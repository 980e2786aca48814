// Functions that cross between the engine and JS. The build writes their TypeScript signatures.
#pragma once

#ifdef __wasm__
#define WG_EXPORT(name) __attribute__((export_name(#name), used)) wg_js_##name
#define WG_IMPORT(name) __attribute__((import_module("host"), import_name(#name))) wg_host_##name
#else
#define WG_EXPORT(name) wg_js_##name
#define WG_IMPORT(name) wg_host_##name
#endif
