# An import script that gives every surface the manual's shader, with its material's values.
@tool
extends EditorScenePostImport


func _post_import(scene: Node) -> Object:
	for node in scene.find_children("*", "MeshInstance3D"):
		var scale: float = node.mesh.get_meta("extras").vertex_ao_light_scale
		for surface in node.mesh.get_surface_count():
			var stock: BaseMaterial3D = node.mesh.surface_get_material(surface)
			var material := ShaderMaterial.new()
			material.shader = load("res://baked_light.gdshader")
			material.set_shader_parameter("base_color", stock.albedo_color)
			material.set_shader_parameter("base_texture", stock.albedo_texture)
			material.set_shader_parameter("light_scale", scale)
			node.set_surface_override_material(surface, material)
	return scene
